// Package pane is the stream between a session's terminal in the host and a
// workbench that shows it. The workbench, or viewer, sends keys and sizes, and the
// host sends frames.
package pane

// Size is a pane's size in cells.
type Size struct {
	Cols int `json:"cols"`
	Rows int `json:"rows"`
}

// These are the largest dimensions of a pane. A larger size is clamped to them.
const (
	MaxCols = 1024
	MaxRows = 512
)

// Outer describes the real terminal that the workbench runs in. The host answers
// an agent's queries from it, whether or not a workbench is attached.
type Outer struct {
	Foreground string `json:"foreground"` // as in a reply to OSC 10: "rgb:ffff/ffff/ffff"; empty if unknown
	Background string `json:"background"` // as in a reply to OSC 11
	Kitty      bool   `json:"kitty"`      // whether it supports the kitty keyboard protocol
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
// starts and ends in the default style, and omits trailing blanks.
type Row struct {
	Y    int
	Text []byte
}

// Cursor is the cursor's position, counted from 0, and its appearance.
type Cursor struct {
	X, Y    int
	Visible bool
	Shape   int // the DECSCUSR parameter; 0 is the terminal's default
}

// Modes are the input modes that the agent asked for, which the workbench
// mirrors on the real terminal while the pane has focus.
type Modes struct {
	AltScreen       bool
	CursorKeys      bool // application cursor keys (DECCKM)
	Keypad          bool // application keypad (DECKPAM)
	Paste           bool // bracketed paste (mode 2004)
	Focus           bool // focus reports (mode 1004)
	Mouse           int  // the mouse tracking mode: 0, 9, 1000, 1002 or 1003
	MouseSGR        bool // SGR encoding of mouse reports (mode 1006)
	KittyFlags      int
	ModifyOtherKeys int
}
