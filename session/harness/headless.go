package harness

import "regexp"

// Headless is a harness that can do one job with nobody at its terminal. The
// prompt arrives on its standard input.
type Headless interface {
	// Needs says what a job must be let keep of its user's machine.
	Needs(env []string, model string) Needs
	// Work plans the command line. It may write files in job.RunDir only.
	Work(job Job) (Launch, error)
	// ParseLine adds a line of standard output to the report. Exit codes mislead, so
	// a job has succeeded only if the report says so as well.
	ParseLine(line []byte, report *Report)
}

// Needs is a harness's own part of a user's machine.
type Needs struct {
	Variables []string // its credentials and settings; a name may end in *
	Writable  []string // where it keeps its state; a folder ends in a slash
	// Unpriced says that it reports tokens and never dollars.
	Unpriced bool
	// Allowance says that it tells its cost only at the end, and keeps to Job.Dollars itself.
	Allowance bool
	// LimitStatus is the exit status by which it reports a usage limit, if it has one.
	LimitStatus int
	// Scripted says that it is the user's own command, whose last line is its answer.
	Scripted bool
}

// Job is one headless run.
type Job struct {
	Command []string // with the program resolved
	Env     []string
	RunDir  string // private to the job
	Packet  string // the path of the packet
	Model   string // optional
	Session string // optional: the native session to continue
	// ReadOnly takes away the tools that write, for a planner or an auditor.
	ReadOnly bool
	// Confined says that it runs in stepseal's sandbox, in which it cannot set up its own.
	Confined bool
	Dollars  float64 // optional: the most that it may spend
}

// Report is what a job has said so far.
type Report struct {
	Session  string
	Answer   string // its closing words
	Finished bool   // it ended its turn
	Failure  string
	Limit    *Limit
	// Waiting says that it would sit out the limit itself, however long that is.
	Waiting bool
	// Capped says that it stopped because it had spent Job.Dollars.
	Capped bool

	Dollars *float64
	Tokens  *Tokens
	// RunningTokens and RunningDollars say that a figure covers the session's earlier jobs too.
	RunningTokens, RunningDollars bool
	// Interim is a rough count from a harness that gives Tokens only at the end,
	// and Request is the latest request in it.
	Interim *Tokens
	Request string
}

// Tokens are sums over a job's requests. The parts do not overlap.
type Tokens struct{ Input, Cached, Output int }

// Count adds what one request used. A harness with no price for a model says
// that it cost nothing, so zero is taken for unknown.
func (r *Report) Count(used Tokens, dollars float64) {
	if r.Tokens != nil {
		used = Tokens{r.Tokens.Input + used.Input, r.Tokens.Cached + used.Cached, r.Tokens.Output + used.Output}
	}
	if r.Dollars != nil {
		dollars += *r.Dollars
	}
	r.Tokens = &used
	if dollars > 0 {
		r.Dollars = &dollars
	}
}

var limitWords = regexp.MustCompile(`(?i)\b429\b|(usage|rate)[ _-]limit|insufficient_quota|quota exceeded|exhausted your .*(quota|capacity)`)

// Fail records why a job failed, and whether that reads as a usage limit.
func (r *Report) Fail(why string) {
	r.Failure = why
	if r.Limit == nil && limitWords.MatchString(why) {
		r.Limit = &Limit{}
	}
}
