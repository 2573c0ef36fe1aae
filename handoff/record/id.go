package record

import (
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// ID names an entry within its task, as in "m12".
type ID int

func (id ID) String() string { return "m" + strconv.Itoa(int(id)) }

// MarshalText implements [encoding.TextMarshaler].
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText accepts "m12", "M12" and "12".
func (id *ID) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(strings.TrimPrefix(strings.ToLower(string(text)), "m"))
	if err != nil || n < 0 {
		return fault.New(fault.Usage, "%q is not the id of an entry", text).Try("ids look like m12; `stepseal recall` lists them")
	}
	*id = ID(n)
	return nil
}
