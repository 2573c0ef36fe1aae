// Package pane is the stream between a session's terminal in the host and a
// workbench that shows it: keys and sizes one way, frames the other.
package pane

// Size is a pane's size in cells.
type Size struct {
	Cols int `json:"cols"`
	Rows int `json:"rows"`
}

// The largest pane. A screen asked for more is given this much.
const (
	MaxCols = 1024
	MaxRows = 512
)

// Outer is what the real terminal said about itself. The host answers an
// agent's queries from it, whether or not a workbench is attached.
type Outer struct {
	Foreground string `json:"foreground"` // as in a reply to OSC 10: "rgb:ffff/ffff/ffff"; empty if unknown
	Background string `json:"background"` // as in a reply to OSC 11
	Kitty      bool   `json:"kitty"`      // it speaks the kitty keyboard protocol
}

// Frame is what changed on a screen since the viewer's last frame. The first
// frame, and the first after a resize, holds every row.
type Frame struct {
	Size   Size
	Rows   []Row
	Cursor Cursor
	Modes  Modes
	// Signals are complete sequences for the real terminal that draw nothing:
	// the bell, the title, clipboard writes and notifications.
	Signals []byte
	Place
	// Copied is set in the one frame that answers a [Copy].
	Copied *Copied
}

// Row is one whole row. Text holds only characters, SGR and OSC 8 links. It
// assumes the default style, ends in it, and omits trailing blanks.
type Row struct {
	Y    int
	Text []byte
}

// Cursor is the cursor's place, from 0, and its look.
type Cursor struct {
	X, Y    int
	Visible bool
	Shape   int // the DECSCUSR parameter; 0 is the terminal's default
}

// Modes are the input modes that the agent asked for, which the workbench
// mirrors on the real terminal while the pane has focus.
type Modes struct {
	AltScreen       bool
	CursorKeys      bool // DECCKM
	Keypad          bool // DECKPAM
	Paste           bool // 2004
	Focus           bool // 1004
	Mouse           int  // 0, 9, 1000, 1002 or 1003
	MouseSGR        bool // 1006
	KittyFlags      int
	ModifyOtherKeys int
}
