package contract

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Path is a file's name from the worktree root. Names are bytes, so one that
// is not plain text is written in quotes with escapes, on screen and in JSON.
type Path string

func (p Path) String() string {
	name := string(p)
	odd := func(r rune) bool { return r == utf8.RuneError || !strconv.IsPrint(r) }
	if strings.HasPrefix(name, `"`) || strings.ContainsFunc(name, odd) {
		return strconv.Quote(name)
	}
	return name
}

// MarshalText writes the path so that no byte is lost.
func (p Path) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText undoes MarshalText.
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
