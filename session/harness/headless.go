package harness

// Headless is a harness that can do one job with nobody at its terminal. The
// prompt arrives on its standard input.
type Headless interface {
	// Needs returns the variables and files that a job must have access to.
	Needs(env []string, model string) Needs
	// PlanJob plans the command line. It may write files in job.RunDir only.
	PlanJob(job Job) (Launch, error)
	// ParseLine adds a line of standard output to the report. Exit codes are not reliable,
	// so a job has succeeded only if the report also says so.
	ParseLine(line []byte, report *Report)
}

// Needs lists what a headless job needs from the user's machine, and how the harness reports costs and limits.
type Needs struct {
	Variables []string // its credentials and settings; a name may end in *
	Writable  []string // where it keeps its state; a folder ends in a slash
	// Unpriced is true if the harness reports tokens but never dollars.
	Unpriced bool
	// EnforcesBudget is true if the harness reports its cost only at the end, and enforces the job's budget itself.
	EnforcesBudget bool
	// ExitsWithStatus is true if the harness exits with the HTTP status of the request that failed.
	ExitsWithStatus bool
	// Scripted is true for the user's own command, whose last line of output is its answer.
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
	// Sandboxed is true if the job runs in stepseal's sandbox, where the harness cannot set up its own.
	Sandboxed  bool
	MaxDollars float64 // optional: the most that it may spend
}

// Report is what a job's output has shown so far.
type Report struct {
	Session  string
	Answer   string // the agent's last message
	Finished bool   // the agent ended its turn
	Failure  string
	Limit    *Limit
	// Outage is the provider's latest error, if that was an overload, a server error or a network
	// error, and no response has come since. It is also set while the harness retries by itself.
	Outage string
	// Responded is true once the model has answered a request, so that the job has cost something.
	Responded bool
	// WaitsForReset is true if the harness would wait for the limit to reset, however long that takes.
	WaitsForReset bool
	// HitBudget is true if the harness stopped because it had spent the job's budget.
	HitBudget bool

	Dollars *float64
	Tokens  *Tokens
	// CumulativeTokens is true if Tokens also covers the session's earlier jobs.
	CumulativeTokens bool
	// CumulativeDollars is true if Dollars also covers the session's earlier jobs.
	CumulativeDollars bool
	// InterimTokens is a rough count so far, from a harness that gives Tokens only at the end.
	InterimTokens *Tokens
	// InterimRequestID is the id of the latest request that the rough count includes.
	InterimRequestID string
}

// Tokens are sums over a job's requests. The parts do not overlap.
type Tokens struct{ Input, Cached, Output int }

// AddUsage adds the tokens and the cost of one request. A harness that has no price for
// a model reports a cost of zero, so zero is treated as unknown.
func (r *Report) AddUsage(used Tokens, dollars float64) {
	if r.Tokens != nil {
		used.Input += r.Tokens.Input
		used.Cached += r.Tokens.Cached
		used.Output += r.Tokens.Output
	}
	if r.Dollars != nil {
		dollars += *r.Dollars
	}
	r.Tokens = &used
	if dollars > 0 {
		r.Dollars = &dollars
	}
}
