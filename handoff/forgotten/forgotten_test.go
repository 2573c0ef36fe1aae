package forgotten

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// listOf returns a list that has read its texts' fingerprints from disk.
func listOf(t rapid.TB, dir string, texts ...string) *List {
	t.Helper()
	path := filepath.Join(dir, "list")
	_ = os.Remove(path)
	list := NewList(path)
	for _, text := range texts {
		prepared, err := list.Prepare(text)
		if err == nil {
			err = list.Add(prepared)
		}
		if err != nil {
			t.Fatalf("%v", err)
		}
	}
	return NewList(path)
}

func TestATextIsFoundHoweverItIsWritten(t *testing.T) {
	t.Parallel()
	m := listOf(t, t.TempDir(), "pa<s&\"wö/rd😀\n", `nick\new 99`).Matcher()
	for written, want := range map[string]string{
		`a pa<s&"wö/rd😀 b`:                            "a [forgotten] b",
		`a pa\u003cs\u0026\"w\u00f6\/rd\ud83d\ude00.`: "a [forgotten].",
		`pa\\u003cs&\\\"wö/rd😀`:                       "[forgotten]",
		"│ pa<s&\"w │\r\n│ ö/rd😀 │":                   "│ [forgotten] │",
		"> pa<s&\n> \"wö/rd😀\n":                       "> [forgotten]\n",
		`DOMAIN\nick\new 99`:                          `DOMAIN\[forgotten#2]`,
		`"nick\\new\n99" nick\new 99nick\new 99`:      `"[forgotten#2]" [forgotten#2][forgotten#2]`,
		`pa<s&"wö/rd nick\new 98 \ \u12 \ud83d \`:     `pa<s&"wö/rd nick\new 98 \ \u12 \ud83d \`,
	} {
		if got := m.MaskText(written); got != want {
			t.Errorf("%q became %q, want %q", written, got, want)
		}
	}
}

func TestMaskingJSONRemovesTheTextAndKeepsTheRest(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	noise := rapid.StringOf(rapid.SampledFrom([]rune("ab n\\\"<>é\n\t{:u0")))
	rapid.Check(t, func(t *rapid.T) {
		secret := "XYZ" + noise.Draw(t, "middle") + "QRS"
		before := noise.Draw(t, "before")
		after := noise.Draw(t, "after")
		inner, _ := json.Marshal(secret)
		content, _ := json.Marshal(map[string]string{"text": before + "." + secret + after, "nested": string(inner), "branch": secret})

		var got map[string]string
		if err := json.Unmarshal(listOf(t, dir, secret).Matcher().MaskJSON(content), &got); err != nil {
			t.Fatal(err)
		}
		if got["text"] != before+"."+Marker+after || got["nested"] != `"`+Marker+`"` || got["branch"] != secret {
			t.Fatalf("got %q", got)
		}
	})
}

func TestPiecesAreFoundOnlyOnRequest(t *testing.T) {
	t.Parallel()
	text, err := NewList(filepath.Join(t.TempDir(), "list")).Prepare("correct-horse-battery-staple\nend\nsecond-line-of-the-secret")
	if err != nil {
		t.Fatal(err)
	}
	const pieces = "Use correct-hors…; a […] of-the-secret; second-line-of-the-secret; the end; correct-horse"
	const want = "Use [forgotten]…; a […] [forgotten]; [forgotten]; the end; correct-horse"
	if got := text.WithPieces().MaskText(pieces); got != want {
		t.Errorf("got %q", got)
	}
	if text.Whole().Holds([]byte(pieces)) {
		t.Error("a piece was taken for the whole text")
	}
}

func TestATextIsFoundAcrossTheChunksOfAStream(t *testing.T) {
	t.Parallel()
	stream := strings.NewReader(strings.Repeat("x", 8<<20-3) + "hunter22" + "x")
	isHeld, err := listOf(t, t.TempDir(), "hunter22").Matcher().StreamHolds(stream)
	if !isHeld || err != nil {
		t.Errorf("got %v, %v", isHeld, err)
	}
}

func TestATextThatWouldDoHarmIsRefused(t *testing.T) {
	t.Parallel()
	list := NewList(filepath.Join(t.TempDir(), "list"))
	for _, text := range []string{"", " \n", "a b c d e", "forgotten", "a [forgotten#2]", strings.Repeat("x", MaxLength+1)} {
		if _, err := list.Prepare(text); err == nil {
			t.Errorf("%.20q was accepted", text)
		}
	}
}
