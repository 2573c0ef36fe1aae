package screen

import (
	"encoding/base64"
	"strconv"
	"strings"
)

const (
	stringEnd = "\x1b\\"
	// maxText is the longest title, link, notification or status kept.
	maxText = 8 << 10
)

// Status is what a program says about itself with OSC 7501.
type Status struct {
	State   string // such as idle, working, blocked, done or error
	Kind    string // what it is blocked on, such as permission
	Message string // decoded, on one line, free of control characters
}

// osc performs an operating system command. An answer ends as its query did.
func (s *Screen) osc(body, terminator string) {
	command, args, _ := strings.Cut(body, ";")
	if command != "52" && len(args) > maxText {
		return
	}
	switch command {
	case "0", "2":
		s.title = printable(args)
	case "4":
		s.reportPalette(args, terminator)
	case "8":
		s.setLink(args)
	case "9":
		if isNotice(args) {
			s.forward(body)
		}
	case "10":
		s.reportColors(10, args, terminator)
	case "11":
		s.reportColors(11, args, terminator)
	case "52":
		if isClipboardWrite(args) {
			s.forward(body)
		}
	case "777":
		if strings.HasPrefix(args, "notify;") {
			s.forward(body)
		}
	case "7501":
		s.programStatus(args)
	}
}

func (s *Screen) forward(body string) {
	s.outbox.signal("\x1b]" + printable(body) + stringEnd)
}

func (s *Screen) setLink(args string) {
	s.cur.link = ""
	if _, uri, _ := strings.Cut(args, ";"); uri != "" {
		s.cur.link = printable(args)
	}
}

// isNotice reports whether the arguments of OSC 9 are a notification or a
// progress report. Its other numbered commands can start programs.
func isNotice(args string) bool {
	const progress = 4
	first, _, _ := strings.Cut(printable(args), ";")
	number, err := strconv.Atoi(first)
	return err != nil || number == progress
}

// isClipboardWrite reports whether the arguments of OSC 52 set the clipboard.
// A read would hand the program whatever the user last copied.
func isClipboardWrite(args string) bool {
	_, data, ok := strings.Cut(args, ";")
	_, err := decodeBase64(data)
	return ok && err == nil
}

// decodeBase64 accepts text with or without padding.
func decodeBase64(text string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
}

// programStatus takes a query for support, or "key=value" pairs between colons.
func (s *Screen) programStatus(args string) {
	if args == "?" {
		s.outbox.reply("\x1b]7501;?" + stringEnd)
		return
	}
	var status Status
	for pair := range strings.SplitSeq(printable(args), ":") {
		switch key, value, _ := strings.Cut(pair, "="); key {
		case "state":
			status.State = value
		case "kind":
			status.Kind = value
		case "msg":
			if text, err := decodeBase64(value); err == nil {
				status.Message = printable(strings.Join(strings.Fields(string(text)), " "))
			}
		}
	}
	if status.State != "" {
		s.outbox.report(status)
	}
}
