package handoff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/view"
)

const (
	claimsTitle = "Claims (an agent's word, not verified)"

	// These many bytes of each text weigh as much as the user's ordinary words.
	accountBytes        = 900
	earlierAccountBytes = 400
	laterWordsBytes     = 200
	notesBytes          = 2000

	// leadingFindings is how many of each harness's latest findings come before all others.
	leadingFindings = 3
	// leadingNames is how many tests or files of a list come before details.
	leadingNames = 12
	// lastCommands is how many of the latest commands come before pasted logs.
	lastCommands = 4
)

// claims returns the agents' half: what they said of their own work, and what they did.
func (s *State) claims() []section {
	d := s.digest()
	sections := []section{
		{entries: s.pinnedClaims(), share: 20, rest: " pinned: `stepseal prompt list`"},
		{entries: s.notesForNext(), share: 12, keep: keepLast, rest: " notes: `stepseal recall --kind notes`"},
		{entries: s.accounts(), share: 9, keep: keepLast, rest: " replies: `stepseal recall --kind reply`"},
		{entries: s.failing(), share: 5, keep: keepLast, rest: " failures: `stepseal recall --kind command`"},
		{entries: todos(d), share: 4, rest: " to-dos: `stepseal recall --kind todos`"},
		{entries: lines(digest.Statement, s.stepClaims()...), share: 2, rest: restInTask},
		{entries: topLines(digest.Context, keepFirst, s.remarks()), share: 3, rest: restInTask},
		{entries: findings(d), share: 7, keep: keepLast, rest: " findings: `stepseal recall WORDS`"},
		{entries: s.summaries(), share: 4, keep: keepLast, rest: " summaries: `stepseal recall --kind summary`"},
		{entries: s.doings(), share: 3, rest: " on what it did: `stepseal recall --kind edit`, or `--kind command`"},
	}
	for i := range sections {
		sections[i].title = claimsTitle
	}
	return sections
}

// claimEntry introduces an agent's text. It says how old the text is, since the work may have moved on.
func (s *State) claimEntry(what string, c digest.Claim, pieces digest.Pieces) entry {
	when := c.ID.String()
	if later := s.digest().Prompts - c.Prompt; later > 0 {
		when += ", before the last " + strings.TrimPrefix(contract.Count(later, "prompt"), "1 ")
	}
	return quoted(fmt.Sprintf("- %s %s (%s):", what, cmp.Or(c.Harness, "the agent"), when), pieces)
}

func (s *State) pinnedClaims() []entry {
	var entries []entry
	for _, c := range s.digest().Pinned {
		if len(c.Words) > 0 {
			entries = append(entries, s.claimEntry("Pinned by the user, from", c, pinned(c.Words)))
		}
	}
	return entries
}

func (s *State) notesForNext() []entry {
	var entries []entry
	for _, c := range s.digest().Notes {
		if len(c.Words) > 0 {
			entries = append(entries, s.claimEntry("Notes for the next agent, by", c, c.Words.Raised(digest.Statement, notesBytes)))
		}
	}
	return entries
}

// accounts lists each harness's last real account, and what was said after the latest.
func (s *State) accounts() []entry {
	d := s.digest()
	var entries []entry
	for i, c := range d.Accounts {
		size := earlierAccountBytes
		// Work that went on for long after an account has overtaken it.
		if i == len(d.Accounts)-1 && (len(d.Since) < 2 || c.Prompt == d.Prompts) {
			size = accountBytes
		}
		pieces := c.Words.Raised(digest.Statement, size)
		pieces[0].Weight = digest.Statement
		pieces[len(pieces)-1].Weight = max(pieces[len(pieces)-1].Weight, digest.Context)
		entries = append(entries, s.claimEntry("Closing words of", c, pieces))
	}
	for _, c := range d.Since {
		what := "Later words of"
		if len(d.Accounts) == 0 {
			what = "Closing words of"
		}
		entries = append(entries, s.claimEntry(what, c, c.Words.Raised(digest.Statement, laterWordsBytes)))
	}
	return entries
}

// failing lists what failed when an agent last ran it, unless a seal has since shown it to pass.
func (s *State) failing() []entry {
	var entries []entry
	for _, f := range s.digest().Failures {
		if s.isClearedBySeal(&f) {
			continue
		}
		when := f.ID.String()
		if f.IsEditedSince {
			when += "; files were edited since, and it has not been run again"
		}
		command := view.CodeSpan(f.Command)
		switch {
		case len(f.Tests) > 0:
			lead := fmt.Sprintf("- %s failing in %s (%s):", contract.Count(len(f.Tests), "test"), command, when)
			entries = append(entries, quoted(lead, nameList(f.Tests, digest.Decision)))
		case f.Exit != 0:
			entries = append(entries, lineEntry(bullet("its last failing command: %s exited %d (%s)", command, f.Exit, when), digest.Statement))
		default:
			entries = append(entries, lineEntry(bullet("its last failing command: %s (%s)", command, when), digest.Statement))
		}
	}
	return entries
}

func (s *State) isClearedBySeal(f *digest.Failure) bool {
	for i := range s.Task.Steps {
		step := &s.Task.Steps[i]
		hasPassed := step.Status == contract.Verified && step.Seal.Basis == contract.ByEvidence && step.Seal.At.After(f.At)
		if hasPassed && slices.ContainsFunc(slices.Concat(step.Checks, s.Task.Checks), f.IsClearedBy) {
			return true
		}
	}
	return false
}

// nameList returns names as a list on one line, of which the first few have the weight.
func nameList(names []string, weight digest.Weight) digest.Pieces {
	pieces := make(digest.Pieces, len(names))
	for i, name := range names {
		pieces[i] = digest.Piece{Space: " ", Text: oneLine(name), Weight: weight}
		if i < len(names)-1 {
			pieces[i].Text += ","
		}
		if i >= leadingNames {
			pieces[i].Weight = digest.Detail
		}
	}
	return pieces
}

// todos lists the open to-dos, those of the latest list first, and then the finished ones.
func todos(d *digest.Digest) []entry {
	if len(d.Todos) == 0 {
		return nil
	}
	latest := d.Todos[len(d.Todos)-1].ID
	var open, older, done []string
	for _, todo := range d.Todos {
		switch {
		case todo.Done:
			done = append(done, bullet("its to-do, said to be done: %s", todo.Text))
		case todo.ID == latest && len(d.Said) > 0 && todo.ID < d.Said[len(d.Said)-1].ID:
			open = append(open, bullet("its to-do, open: %s (as of %s)", todo.Text, todo.ID))
		case todo.ID == latest:
			open = append(open, bullet("its to-do, open: %s", todo.Text))
		default:
			older = append(older, bullet("a to-do that %s left open: %s", todo.Harness, todo.Text))
		}
	}
	return slices.Concat(lines(digest.Statement, open...), lines(digest.Statement, older...), lines(digest.Detail, done...))
}

// stepClaims lists what agents said of the steps that they claimed.
func (s *State) stepClaims() []string {
	var entries []string
	for _, step := range s.Task.Steps {
		if step.IsUnfinished() && step.Claim != "" {
			entries = append(entries, bullet("said of %s: %s", step.ID, step.Claim))
		}
	}
	return entries
}

// findings lists what agents said in earlier turns. A few of each harness's come first, so
// that a long run by the second does not push out all that the first one found.
func findings(d *digest.Digest) []entry {
	entries := make([]entry, len(d.Findings))
	type group struct {
		harness string
		weight  digest.Weight
	}
	leading := map[group]int{}
	for i, c := range slices.Backward(d.Findings) {
		pieces := c.Words.AtMost(digest.Context)
		if g := (group{c.Harness, c.Words.Heaviest()}); g.weight > digest.Detail && leading[g] < leadingFindings {
			leading[g]++
			pieces = pieces.Raised(digest.Statement, 1)
		}
		entries[i] = quoted(fmt.Sprintf("- earlier, %s said (%s):", cmp.Or(c.Harness, "the agent"), c.ID), pieces)
	}
	return entries
}

// summaries lists the harnesses' own summaries. The end of one says where the work stood, which
// matters until an agent gives a later account, and misleads after that.
func (s *State) summaries() []entry {
	d := s.digest()
	var entries []entry
	for _, c := range d.Summaries {
		if len(c.Words) == 0 {
			continue
		}
		pieces := slices.Clone(c.Words)
		if !slices.ContainsFunc(d.Accounts, func(account digest.Claim) bool { return account.ID > c.ID }) {
			size := 0
			for i := len(pieces) - 1; i >= 0 && size < accountBytes; i-- {
				pieces[i].Weight = digest.Context
				if size < laterWordsBytes {
					pieces[i].Weight = digest.Statement
				}
				size += len(pieces[i].Text)
			}
		} else if pieces.Heaviest() < digest.Context {
			pieces = pieces.Raised(digest.Context, laterWordsBytes)
		}
		entries = append(entries, s.claimEntry("Summary at a compaction, by", c, pieces))
	}
	return entries
}

// doings lists the files that agents edited, the commits that git does not show as the
// task's, and the last commands.
func (s *State) doings() []entry {
	d := s.digest()
	var files, commits, commands []string
	for _, file := range slices.Backward(d.Files) {
		files = append(files, contract.Path(file).String())
	}
	for _, commit := range slices.Backward(d.Commits) {
		if !slices.ContainsFunc(s.Commits, func(own digest.Commit) bool { return own.Subject == commit.Subject }) {
			commits = append(commits, commit.ID+" "+view.CodeSpan(commit.Subject))
		}
	}
	for _, command := range d.Commands {
		commands = append(commands, view.CodeSpan(command))
	}

	var entries []entry
	add := func(lead string, names []string, weight digest.Weight) {
		if len(names) > 0 {
			entries = append(entries, quoted(lead, nameList(names, weight)))
		}
	}
	add("- files edited, the latest first:", files, digest.Context)
	add("- commits made, the latest first:", commits, digest.Context)
	add("- commands already run:", commands, digest.Detail)
	if len(commands) > lastCommands {
		older := entries[len(entries)-1].pieces[:len(commands)-lastCommands]
		copy(older, older.AtMost(digest.Noise))
	}
	return entries
}
