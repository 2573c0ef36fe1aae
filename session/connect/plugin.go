package connect

import "github.com/stepseal/stepseal/handoff/fault"

// pluginEditor is the text of a plugin file, which stepseal writes and removes as a whole.
type pluginEditor string

func (p pluginEditor) isUpToDate(text string) bool { return text == string(p) }

func (p pluginEditor) add(string, *receipt) (after, summary string, err error) {
	return string(p), string(p), nil
}

func (p pluginEditor) remove(text string, r receipt) (after, summary string, err error) {
	if text != "" && !p.isUpToDate(text) && hashText(text) != r.HashAfter {
		return "", "", fault.New(fault.Conflict, "it is not as `stepseal connect` wrote it, so it was left alone").
			Try("keep what you want of it, delete it, and try again")
	}
	return "", text, nil
}
