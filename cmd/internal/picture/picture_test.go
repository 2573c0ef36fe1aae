package picture

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/session/screen"
)

func TestTextKeepsItsPlaceAndColour(t *testing.T) {
	s := screen.New(pane.Size{Cols: 20, Rows: 2})
	_, _ = s.Write([]byte("世\x1b[1;31m<b>\x1b[m───\r\n\x1b[7;38;2;1;2;3mx"))
	svg := SVG(s, Dark)
	if err := xml.Unmarshal([]byte(svg), new(struct{})); err != nil {
		t.Error(err)
	}
	for _, want := range []string{
		`<text x="30" y="26" fill="#ee6f77" textLength="27" font-weight="bold">&lt;b&gt;</text>`,
		`<rect x="57" y="21" width="27" height="1" fill="#d8dbe2"`,
		`<rect x="12" y="31" width="9" height="19" fill="#010203"`,
	} {
		if !strings.Contains(svg, want) {
			t.Errorf("no %s in:\n%s", want, svg)
		}
	}
}
