// Command misbehave does the things that a sandbox must stop. Each is bounded,
// so a broken sandbox fails its test and does not take the machine with it.
package main

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"time"
)

func main() {
	switch mode, args := os.Args[1], os.Args[2:]; mode {
	case "exit3":
		fmt.Print("to stdout")
		fmt.Fprint(os.Stderr, "to stderr")
		os.Exit(3)
	case "env":
		fmt.Print(os.Environ())
	case "dial":
		_, err := net.DialTimeout("tcp", args[0], time.Second)
		report(err)
	case "read":
		_, err := os.ReadFile(args[0])
		report(err)
	case "limits":
		limits, _ := os.ReadFile("/proc/self/limits")
		fmt.Print(string(limits))
	case "write":
		report(os.WriteFile(args[0], []byte("written"), 0o600))
	case "bigfile":
		report(os.WriteFile("/scratch/big", make([]byte, 4<<20), 0o600))
	case "spin":
		for start := time.Now(); time.Since(start) < time.Minute; {
		}
		fmt.Print("finished")
	case "sleep":
		time.Sleep(time.Minute)
	case "orphan":
		report(exec.Command(os.Args[0], "sleep").Start())
	case "memory":
		var held [][]byte
		for range 96 {
			held = append(held, bytes.Repeat([]byte{1}, 16<<20))
			time.Sleep(10 * time.Millisecond)
		}
		fmt.Print("finished ", len(held))
	case "flood":
		for range 200 {
			if exec.Command(os.Args[0], "sleep").Start() != nil {
				os.Exit(1)
			}
			time.Sleep(5 * time.Millisecond)
		}
		fmt.Print("finished")
	case "shout":
		for range 10000 {
			fmt.Printf("%1000s\n", "")
		}
		time.Sleep(time.Minute)
	}
}

func report(err error) {
	if err != nil {
		fmt.Print("refused")
		return
	}
	fmt.Print("allowed")
}
