// Puppet is the process half of package fakeagent. It has no will of its own:
// it reports what is typed at it, and does what its test says.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/term"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent/wire"
)

func main() {
	if slices.Contains(os.Args, "--version") {
		version, err := os.ReadFile(os.Args[0] + wire.VersionSuffix)
		check(err)
		fmt.Println(string(version))
		return
	}
	conn, err := net.Dial("unix", os.Args[0]+wire.SocketSuffix)
	check(err)
	var sending sync.Mutex
	report := func(r wire.Report) {
		sending.Lock()
		defer sending.Unlock()
		check(json.NewEncoder(conn).Encode(r))
	}
	if term.IsTerminal(os.Stdin.Fd()) {
		_, err = term.MakeRaw(os.Stdin.Fd())
		check(err)
	}
	report(wire.Report{Args: os.Args[1:], PID: os.Getpid()})
	go func() {
		buf := make([]byte, 4096)
		for n, err := os.Stdin.Read(buf); err == nil; n, err = os.Stdin.Read(buf) {
			report(wire.Report{Typed: string(buf[:n])})
		}
	}()
	for orders := json.NewDecoder(conn); ; {
		var order wire.Order
		check(orders.Decode(&order))
		report(obey(order))
		if order.Exit != nil {
			os.Exit(*order.Exit)
		}
	}
}

func obey(order wire.Order) wire.Report {
	fmt.Print(order.Print)
	if order.Run == "" {
		return wire.Report{Done: true}
	}
	cmd := exec.Command("sh", "-c", order.Run)
	cmd.Stdin = strings.NewReader(order.Stdin)
	output, _ := cmd.CombinedOutput() // The code tells.
	return wire.Report{Done: true, Output: string(output), Code: cmd.ProcessState.ExitCode()}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
