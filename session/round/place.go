package round

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// place is a copy with its own temporary folder and port. It keeps its path
// from round to round, since harnesses file their sessions by folder.
type place struct {
	*workspace.Isolated
	home string // holds the copy and all else of the place
	port int

	// furnished is the tree that it held once it was set up, and skipped what that left out.
	furnished string
	skipped   []workspace.Skipped
	// holds is the tree that it was set up from, for the round that it was set up for.
	holds string
	round contract.TicketID
}

func (at *place) temp() string { return filepath.Join(at.home, "tmp") }

// slug names the executor's place for a phase.
func slug(phase string) string {
	name := []rune("work-" + strings.ToLower(phase))
	name = slices.DeleteFunc(name, func(c rune) bool {
		return c > unicode.MaxASCII || c != '-' && !unicode.IsLetter(c) && !unicode.IsDigit(c)
	})
	return strings.TrimSuffix(string(name[:min(len(name), 24)]), "-")
}

func (r *Run) place(name string) *place {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.copies[name] == nil {
		home := filepath.Join(r.dir, name)
		r.copies[name] = &place{Isolated: r.Call.Worktree.Isolate(filepath.Join(home, "copy"), filepath.Join(home, "index")), home: home, port: r.freePort()}
	}
	return r.copies[name]
}

// freePort is free now, and no other place's. It is a hint: nothing holds it.
func (r *Run) freePort() int {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 20000 + len(r.copies)
	}
	defer l.Close()
	port := l.Addr().(*net.TCPAddr).Port
	for _, at := range r.copies {
		if at.port == port {
			return r.freePort()
		}
	}
	return port
}

func (at *place) reset(ctx context.Context, tree string) error {
	at.holds = ""
	if err := errors.Join(workspace.RemoveAll(at.temp()), os.MkdirAll(at.temp(), 0o700)); err != nil {
		return err
	}
	return at.Reset(ctx, tree)
}

// reading is a bare copy of a tree, for a planner or an auditor.
func (p *pass) reading(ctx context.Context, tree string) (*place, error) {
	at := p.place(fmt.Sprintf("read-%d", p.Ticket.Round.Slot))
	return at, at.reset(ctx, tree)
}

// checking is a copy in which checks can run. No executor has been in it, so it
// holds nothing that the tree does not.
func (p *pass) checking(ctx context.Context, tree string) (*place, error) {
	at := p.place(fmt.Sprintf("check-%d", p.Ticket.Round.Slot))
	if at.holds == tree && at.round == p.Ticket.ID {
		return at, nil
	}
	return at, p.furnish(ctx, at, tree)
}

// furnish makes a place hold a tree, with the files and the set-up that the
// configuration declares.
func (p *pass) furnish(ctx context.Context, at *place, tree string) (err error) {
	run := p.Config.Run
	if err := errors.Join(p.Launch(ctx), at.reset(ctx, tree)); err != nil {
		return err
	}
	if err := at.AddLocalFiles(run.Bring, run.Link); err != nil {
		return &control.SetupError{Reason: "the set-up failed: " + err.Error()}
	}
	at.furnished = tree
	at.skipped = nil
	if run.Setup != "" {
		p.doing("", "", "setting up with "+view.Code(run.Setup))
		ran := p.shell(ctx, at, check.Spec{Command: run.Setup, Timeout: time.Duration(p.ask.TurnTimeout)}, false)
		if ran.Problem == "" && ran.Exit != 0 {
			ran.Problem = fmt.Sprintf("it exited %d", ran.Exit)
		}
		if ran.Problem != "" {
			failure := fmt.Sprintf("the set-up %s failed: %s", view.Code(run.Setup), withLast(ran.Problem, p.Clean(ran.Output)))
			return errors.Join(ctx.Err(), &control.SetupError{Reason: failure})
		}
		at.furnished, at.skipped, err = at.SnapshotCopy(ctx, p.Omitted())
		if err != nil {
			return err
		}
	}
	at.holds = tree
	at.round = p.Ticket.ID
	return nil
}

// withLast adds the last thing that a program said to why it failed.
func withLast(problem, output string) string {
	output = strings.TrimSpace(output)
	if last := strings.TrimSpace(output[strings.LastIndexByte(output, '\n')+1:]); last != "" {
		return problem + ": " + strings.ToValidUTF8(last[:min(len(last), 300)], "")
	}
	return problem
}

// check implements [control.Checker]. A check that rewrites the tree has shown
// nothing about it, and would spoil the next.
func (p *pass) check(ctx context.Context, tree string, spec check.Spec) (check.Result, error) {
	at, err := p.checking(ctx, tree)
	if err != nil {
		return check.Result{}, err
	}
	ran := p.shell(ctx, at, spec, !p.Scope().Network)
	edited, err := at.Edited(ctx)
	if len(edited) > 0 && ran.Problem == "" {
		at.holds = ""
		ran.Problem = "files changed while it ran: " + strings.Join(edited, ", ")
	}
	return ran, err
}

func (p *pass) shell(ctx context.Context, at *place, spec check.Spec, offline bool) check.Result {
	rules := p.rules(at, nil)
	rules.Offline = offline
	words := p.box.Command(rules, "/bin/sh", "-c", "--", spec.Command)
	for i, word := range words {
		words[i] = shell.Quote(word)
	}
	spec.Command = "exec " + strings.Join(words, " ")
	spec.Dir = at.Dir
	spec.Env = p.environment(at, "check", nil)
	return check.Run(ctx, spec)
}
