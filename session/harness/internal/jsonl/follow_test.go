package jsonl

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"github.com/stepseal/stepseal/session/harness"
)

// follower reads numbered rows. Its state is their sum.
type follower struct {
	t    *testing.T
	path string
	read harness.TranscriptRead
	sum  int
}

func (f *follower) save(suffix, text string) {
	f.t.Helper()
	if err := os.WriteFile(f.path+suffix, []byte(text), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

func (f *follower) want(warning string, numbers ...int) {
	f.t.Helper()
	var got []int
	var err error
	f.sum = 0
	f.read, err = Follow(f.path, f.read.Next, &f.sum, func(line *Line) error {
		var r row
		if line.Decode(&r) {
			got = append(got, r.N)
			f.sum += r.N
			if again := RowAt[row](f.path, line.Offset); again != r {
				f.t.Errorf("the row at %d is %v, and was %v", line.Offset, again, r)
			}
		}
		return nil
	})
	warnings := strings.Join(f.read.Warnings, "\n")
	if err != nil || !slices.Equal(got, numbers) || !strings.Contains(warnings, warning) || (warning == "") != (warnings == "") {
		f.t.Errorf("got %v, %q, %v; want %v, %q", got, warnings, err, numbers, warning)
	}
}

func TestFollowReadsOnlyWhatIsNew(t *testing.T) {
	f := &follower{t: t, path: write(t, line(1, 0)+line(2, 9)[:12])}
	f.want("cut short", 1)
	f.save("", line(1, 0)+strings.TrimSpace(line(2, 9)))
	f.want("", 2)
	f.save("", line(1, 0)+line(2, 9)+line(3, 0))
	f.want("", 3)
	f.want("")
	if f.sum != 6 {
		t.Errorf("the state is %d", f.sum)
	}
}

func TestFollowBeginsAgainInARewrittenFile(t *testing.T) {
	for name, text := range map[string]string{"shorter": line(7, 0), "as long": line(7, 17), "longer": line(7, 900)} {
		f := &follower{t: t, path: write(t, line(1, 17))}
		f.want("", 1)
		f.save("", text)
		f.want("", 7)
		if f.sum != 7 {
			t.Errorf("%s: the state is %d", name, f.sum)
		}
	}
	f := &follower{t: t, path: write(t, line(1, 0)), read: harness.TranscriptRead{Next: "not a cursor"}}
	f.want("", 1)
}

func TestFollowReadsWhatItCanOfADamagedFile(t *testing.T) {
	for _, c := range []struct {
		text, warning string
		want          []int
	}{
		{"\ufeff" + `{"N":1}` + "\r\n\r\n\x00\x00\x00" + line(2, 0), "", []int{1, 2}},
		{`{"N":1}` + line(2, 0), "", []int{1, 2}},
		{`{"N":"one"}` + "\n" + line(2, 0), "", []int{0, 2}},
		{line(1, 9)[:20] + line(2, 0) + line(3, 0), "a damaged row", []int{2, 3}},
		{"\xff\xfe\n" + line(1, 0) + "{]}\n" + line(2, 0), "2 damaged rows", []int{1, 2}},
		{strings.Repeat("[", 1<<20) + "\n" + line(1, 0), "a damaged row", []int{1}},
		{`{"list":[` + strings.Repeat("1,", maxLine) + "1]}\n" + line(1, 0), "a damaged row", []int{1}},
	} {
		f := &follower{t: t, path: write(t, c.text)}
		f.want(c.warning, c.want...)
	}
}

func TestFollowContinuesInACompressedFile(t *testing.T) {
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	f := &follower{t: t, path: write(t, line(1, 0))}
	f.want("", 1)
	if err := os.Remove(f.path); err != nil {
		t.Fatal(err)
	}
	f.want("")

	whole := string(encoder.EncodeAll([]byte(line(1, 0)+line(2, 0)), nil))
	f.save(CompressedSuffix, whole)
	f.want("", 2)
	more := string(encoder.EncodeAll([]byte(line(3, 0)), nil))
	f.save(CompressedSuffix, whole+more[:len(more)/2])
	f.want("cut short")
	f.save(CompressedSuffix, whole+more)
	f.want("", 3)
}

func TestFollowStopsAtAnError(t *testing.T) {
	full := errors.New("the disk is full")
	visits := 0
	_, err := Follow(write(t, line(1, 0)+line(2, 0)), "", new(int), func(*Line) error {
		visits++
		return full
	})
	if !errors.Is(err, full) || visits != 1 {
		t.Errorf("got %v after %d visits", err, visits)
	}
	if _, err := Follow(t.TempDir(), "", new(int), nil); err == nil {
		t.Error("a folder was read as a transcript")
	}
}

func TestAHugeLineKeepsItsWords(t *testing.T) {
	type message struct{ Image, Text string }
	data, err := json.Marshal(message{Image: strings.Repeat("A", 3*maxLine), Text: "First" + strings.Repeat("é\n", maxLine/2) + "last"})
	if err != nil {
		t.Fatal(err)
	}
	got := RowAt[message](write(t, string(data)+"\n"), 0)
	if !strings.HasPrefix(got.Text, "Firsté\n") || !strings.HasSuffix(got.Text, "é\nlast") || len(got.Image) > maxLine {
		t.Errorf("got an image of %d bytes and a text of %d", len(got.Image), len(got.Text))
	}
}

func TestShorteningNeverSplitsAnEscapeOrACharacter(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", `\\`, `\"`, `\u00e9`, "é", "語"})
	rapid.Check(t, func(t *rapid.T) {
		unit := strings.Join(rapid.SliceOfN(piece, 1, 4).Draw(t, "pieces"), "")
		text := `["` + strings.Repeat(unit, 4*keptEnd/len(unit)) + `","end"]`
		read := len(text) - rapid.IntRange(0, 20).Draw(t, "unread")
		short := append(shortenStrings([]byte(text[:read])), text[read:]...)
		if !json.Valid(short) || !utf8.Valid(short) || len(short) > 3*keptEnd {
			t.Fatalf("the line is broken, or still has %d bytes", len(short))
		}
	})
}
