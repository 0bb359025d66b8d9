// Overloads, a template, and a function that every other call leaves by an exception.
namespace shop {
struct Cart {
    int add(int count) const
    {
        if (count % 2)
            throw count;
        return count;
    }
    int add(double, char) { return 0; }
};

template <typename T> T twice(T value) { return value + value; }
}

int main()
{
    shop::Cart cart;
    int caught = 0;
    for (int i = 0; i < 6; i++) {
        try {
            cart.add(i);
        } catch (int) {
            caught++;
        }
    }
    return caught != 3 || cart.add(1.0, 'x') || shop::twice(2) + shop::twice(3L) != 10;
}
