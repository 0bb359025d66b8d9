// Goroutines that move between threads, and are preempted by signals, while they read.
package main

import (
	"fmt"
	"os"
	"sync"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	must(os.WriteFile("data", make([]byte, 4096), 0o644))
	var readers sync.WaitGroup
	for reader := 0; reader < 8; reader++ {
		readers.Add(1)
		go func() {
			defer readers.Done()
			file, err := os.Open("data")
			must(err)
			for i := int64(0); i < 20000; i++ {
				_, err = file.ReadAt(make([]byte, 10), i%4000)
				must(err)
			}
		}()
	}
	readers.Wait()
	fmt.Println("ok")
}
