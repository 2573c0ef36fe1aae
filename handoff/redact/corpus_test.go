package redact

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// The files in testdata hold model-labelled examples. In secrets.txt, «» surrounds the
// secret, and these are filled in from a generator that is seeded by the line:
//
//	{p}    a password with digits      {w}    a password of letters only
//	{u}    a UUID                      {a20}  20 characters from the alphabet named a
var alphabets = map[byte]string{
	'a': lower + upper + digits, 'b': lower + upper + digits + "+/", 'l': lower + digits, 'U': upper + digits,
	'h': digits + "abcdef", 'H': digits + "ABCDEF", 'd': digits,
}

const (
	lower = "abcdefghijklmnopqrstuvwxyz"
	upper = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

var blank = regexp.MustCompile(`\{([pwu]|[ablUhHd]\d+)\}`)

func fillIn(line string) string {
	random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(line))))
	draw := func(alphabet byte, length int) string {
		text := make([]byte, length)
		for i := range text {
			text[i] = alphabets[alphabet][random.IntN(len(alphabets[alphabet]))]
		}
		return string(text)
	}
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	return blank.ReplaceAllStringFunc(line, func(name string) string {
		switch name[1] {
		case 'p':
			return pick("Winter", "tr0ub4dor", "Maple_Leaf", "otter", "Blue-Heron", draw('a', 10)) + draw('d', 2) + pick("", "!", "#x", "@home")
		case 'w':
			return pick("sword", "moon", "copper", "tiger") + pick("fish", "river", "kettle", "lamp")
		case 'u':
			return fmt.Sprintf("%s-%s-%s-%s-%s", draw('h', 8), draw('h', 4), draw('h', 4), draw('h', 4), draw('h', 12))
		}
		length, _ := strconv.Atoi(name[2 : len(name)-1])
		return draw(name[1], length)
	})
}

// examples returns either the third of a file that is held out from tuning, or the rest.
func examples(t *testing.T, file string, isHeldOut bool) []string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for line := range strings.SplitSeq(strings.TrimRight(string(content), "\n"), "\n") {
		if !strings.HasPrefix(line, "#") && (sha256.Sum256([]byte(line))[0]%3 == 0) == isHeldOut {
			lines = append(lines, line)
		}
	}
	return lines
}

// isCaught reports whether redaction leaves no four characters in a row of any secret in a line.
func isCaught(line string) bool {
	const run = 4
	pieces := strings.Split(strings.ReplaceAll(fillIn(line), "»", "«"), "«")
	got := strings.ReplaceAll(New(nil).Redact(strings.Join(pieces, "")), Marker, "\x00")
	context := ""
	for i := 0; i < len(pieces); i += 2 {
		context += pieces[i] + "\x00"
	}
	for i := 1; i < len(pieces); i += 2 {
		for j := 0; j+run <= len(pieces[i]); j++ {
			if part := pieces[i][j : j+run]; strings.Count(got, part) > strings.Count(context, part) {
				return false
			}
		}
	}
	return true
}

func TestLabelledExamples(t *testing.T) {
	for _, set := range []struct {
		name                  string
		isHeldOut             bool
		minCaught, maxAltered float64
	}{
		{"tuning", false, 0.95, 0.01},
		{"held out", true, 0.95, 0.01},
	} {
		t.Run(set.name, func(t *testing.T) {
			secrets := examples(t, "secrets.txt", set.isHeldOut)
			caught := 0
			for _, line := range secrets {
				if isCaught(line) {
					caught++
				} else {
					t.Logf("missed: %s", line)
				}
			}
			sentences := examples(t, "ordinary.txt", set.isHeldOut)
			altered := 0
			for _, line := range sentences {
				if got := New(nil).Redact(line); got != line {
					altered++
					t.Logf("altered: %s → %s", line, got)
				}
			}
			t.Logf("caught %d of %d, altered %d of %d", caught, len(secrets), altered, len(sentences))
			if float64(caught) < set.minCaught*float64(len(secrets)) || float64(altered) > set.maxAltered*float64(len(sentences)) {
				t.Errorf("want at least %.0f%% caught and at most %.0f%% altered", 100*set.minCaught, 100*set.maxAltered)
			}
		})
	}
}
