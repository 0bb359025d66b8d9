/* A library whose constructor calls the function that is probed. */
long plug_work(long number);

long plug_work(long number)
{
    return number + 1;
}

__attribute__((constructor)) static void start(void)
{
    plug_work(0x77);
}
