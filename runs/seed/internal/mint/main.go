// Command mint prints a new seed, for `make test` to pass to every test process.
package main

import (
	"fmt"
	"log"

	"github.com/fleetproof/fleetproof/runs/seed"
)

func main() {
	s, err := seed.New()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s)
}
