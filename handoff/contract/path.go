package contract

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Path is a file's name, relative to the worktree's root. A name can hold any
// bytes, so one that is not printable text is quoted and escaped, both on screen
// and in JSON.
type Path string

func (p Path) String() string {
	name := string(p)
	isUnprintable := func(r rune) bool { return r == utf8.RuneError || !strconv.IsPrint(r) }
	if strings.HasPrefix(name, `"`) || strings.ContainsFunc(name, isUnprintable) {
		return strconv.Quote(name)
	}
	return name
}

// MarshalText writes the path so that no byte is lost.
func (p Path) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText parses the text that MarshalText writes.
func (p *Path) UnmarshalText(text []byte) error {
	name := string(text)
	if strings.HasPrefix(name, `"`) {
		var err error
		name, err = strconv.Unquote(name)
		if err != nil {
			return err
		}
	}
	*p = Path(name)
	return nil
}
