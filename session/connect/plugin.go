package connect

import "github.com/stepseal/stepseal/handoff/fault"

// plugin is a file that is ours alone.
type plugin string

func (p plugin) present(text string) bool { return text == string(p) }

func (p plugin) add(string, *receipt) (after, shown string, err error) {
	return string(p), string(p), nil
}

func (p plugin) remove(text string, r receipt) (after, shown string, err error) {
	if text != "" && !p.present(text) && sum(text) != r.After {
		return "", "", fault.New(fault.Conflict, "it is not as `stepseal connect` wrote it, so it was left alone").
			Try("keep what you want of it, delete it, and try again")
	}
	return "", text, nil
}
