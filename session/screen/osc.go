package screen

import (
	"encoding/base64"
	"strconv"
	"strings"
)

const (
	stringTerminator = "\x1b\\"
	// maxOSCText is the longest title, link, notification or status that is kept.
	maxOSCText = 8 << 10
)

// Status is what a program says about itself with OSC 7501.
type Status struct {
	State   string // such as idle, working, blocked, done or error
	Kind    string // what it is blocked on, such as permission
	Message string // decoded, on one line, free of control characters
}

// handleOSC carries out an operating system command. An answer ends with the same
// terminator as its query.
func (s *Screen) handleOSC(body, terminator string) {
	command, args, _ := strings.Cut(body, ";")
	isClipboard := command == "52"
	if !isClipboard && len(args) > maxOSCText {
		return
	}
	switch command {
	case "0", "2":
		s.title.current = stripControls(args)
	case "4":
		s.responder.reportPalette(args, terminator)
	case "8":
		s.grid.cursor.link = parseLink(args)
	case "9":
		if isNotification(args) {
			s.outbox.forwardOSC(body)
		}
	case "10":
		s.responder.reportColors(oscForeground, args, terminator)
	case "11":
		s.responder.reportColors(oscBackground, args, terminator)
	case "52":
		if isClipboardWrite(args) {
			s.outbox.forwardOSC(body)
		}
	case "777":
		if strings.HasPrefix(args, "notify;") {
			s.outbox.forwardOSC(body)
		}
	case "7501":
		if args == "?" { // The program asks whether status reports are supported.
			s.outbox.addReply("\x1b]7501;?" + stringTerminator)
			return
		}
		status := parseStatus(args)
		if status.State != "" {
			s.outbox.addStatus(status)
		}
	}
}

// parseLink returns the "params;uri" of OSC 8, or "" if the command closes a link.
func parseLink(args string) string {
	_, uri, _ := strings.Cut(args, ";")
	if uri == "" {
		return ""
	}
	return stripControls(args)
}

// isNotification reports whether the arguments of OSC 9 are a notification or a
// progress report. The other numbered commands of OSC 9 can start programs, so
// they must not reach the real terminal.
func isNotification(args string) bool {
	const progress = 4
	first, _, _ := strings.Cut(stripControls(args), ";")
	number, err := strconv.Atoi(first)
	isPlainText := err != nil
	return isPlainText || number == progress
}

// isClipboardWrite reports whether the arguments of OSC 52 set the clipboard.
// A read is not forwarded, because it would give the program whatever the user last copied.
func isClipboardWrite(args string) bool {
	_, data, ok := strings.Cut(args, ";")
	_, err := decodeBase64(data)
	return ok && err == nil
}

// decodeBase64 accepts text with or without padding.
func decodeBase64(text string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
}

// parseStatus reads the arguments of OSC 7501: "key=value" pairs between colons.
func parseStatus(args string) Status {
	var status Status
	for pair := range strings.SplitSeq(stripControls(args), ":") {
		key, value, _ := strings.Cut(pair, "=")
		switch key {
		case "state":
			status.State = value
		case "kind":
			status.Kind = value
		case "msg":
			if text, err := decodeBase64(value); err == nil {
				oneLine := strings.Join(strings.Fields(string(text)), " ")
				status.Message = stripControls(oneLine)
			}
		}
	}
	return status
}
