package contract

// Opinion is what a second agent said of a task's work. It is a claim: it seals nothing,
// fails nothing, and reaches no other agent unless a person sends it on.
type Opinion struct {
	Route    Route     `json:"route"`
	Tree     string    `json:"tree"` // the files that it read
	Summary  string    `json:"summary"`
	Findings []Finding `json:"findings"`
}

// Finding is one thing that an [Opinion] says is wrong.
type Finding struct {
	Number   int    `json:"number"` // from 1
	Path     string `json:"path,omitempty"`
	Line     int    `json:"line,omitempty"`
	Severity string `json:"severity,omitempty"` // "high", "medium" or "low"
	Text     string `json:"text"`
	// Sent is true once a person has sent it to an agent.
	Sent bool `json:"sent"`
}
