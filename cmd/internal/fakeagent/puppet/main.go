// Puppet is the program that package fakeagent installs as `claude`. It reports
// to its test what is typed in its terminal, and does only what the test requests.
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

	if slices.Contains(os.Args, "--help") {
		fmt.Println("Options:\n  -c, --continue  Continues a conversation\n  --verbose       Says more")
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
		for {
			n, err := os.Stdin.Read(buf)
			if err != nil {
				return
			}
			report(wire.Report{Typed: string(buf[:n])})
		}
	}()

	requests := json.NewDecoder(conn)
	for {
		var request wire.Request
		check(requests.Decode(&request))
		report(perform(request))
		if request.Exit != nil {
			os.Exit(*request.Exit)
		}
	}
}

func perform(request wire.Request) wire.Report {
	fmt.Print(request.Print)
	if request.Run == "" {
		return wire.Report{Done: true}
	}
	cmd := exec.Command("sh", "-c", request.Run)
	cmd.Stdin = strings.NewReader(request.Stdin)
	output, _ := cmd.CombinedOutput() // The exit code reports any failure.
	return wire.Report{Done: true, Output: string(output), Code: cmd.ProcessState.ExitCode()}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
