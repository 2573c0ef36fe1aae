package termguard_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	_ "github.com/charmbracelet/bubbletea" // for its init
	"github.com/creack/pty"

	"github.com/stepseal/stepseal/tui/console/termguard"
)

const asProgram = "TERMGUARD_TEST_PROGRAM"

func TestMain(m *testing.M) {
	termguard.Restore()
	if os.Getenv(asProgram) == "" {
		os.Exit(m.Run())
	}
	term, set := os.LookupEnv("TERM")
	fmt.Print(term, " ", set)
}

func TestProgramStartsWithoutQuestioningTheTerminal(t *testing.T) {
	for variable, want := range map[string]string{"TERM=xterm-256color": "xterm-256color true", "OTHER=1": " false"} {
		cmd := exec.Command(os.Args[0])
		cmd.Env = []string{asProgram + "=1", variable, "GOCOVERDIR=" + t.TempDir()}
		terminal, err := pty.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := io.ReadAll(terminal) // On Linux, a pty ends with an error.
		_ = terminal.Close()
		if err := cmd.Wait(); err != nil || string(got) != want {
			t.Errorf("with %s the terminal got %q (%v), want only %q", variable, got, err, want)
		}
	}
}
