package screen

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/api/pane"
)

// flood returns a megabyte of one kind of output for a 120x40 screen.
func flood(kind string) []byte {
	random := rand.New(rand.NewPCG(1, 1))
	words := strings.Fields("the quick brown fox func return error context package import struct value")
	if kind == "cjk" {
		words = strings.Fields("関数 エラー 文脈 패키지 导入 结构体")
	}
	var b bytes.Buffer
	for y := 0; b.Len() < 1<<20; y++ {
		if kind == "redraw" {
			fmt.Fprintf(&b, "\x1b[%d;1H│", y%40+1)
		}
		for i := range 14 {
			if kind == "sgr" {
				fmt.Fprintf(&b, "\x1b[0;1;38;2;%d;%d;%dm", random.IntN(256), random.IntN(256), random.IntN(256))
			} else if kind == "redraw" && i%3 == 0 {
				fmt.Fprintf(&b, "\x1b[38;5;%dm", random.IntN(256))
			}
			b.WriteString(words[random.IntN(len(words))] + " ")
		}
		if kind == "redraw" {
			b.WriteString("\x1b[m\x1b[K")
		} else {
			b.WriteString("\r\n")
		}
	}
	return b.Bytes()
}

func BenchmarkWrite(b *testing.B) {
	for _, kind := range []string{"plain", "sgr", "redraw", "cjk"} {
		b.Run(kind, func(b *testing.B) {
			s := newScreen(120, 40, "")
			output := flood(kind)
			b.SetBytes(int64(len(output)))
			for b.Loop() {
				for piece := range slices.Chunk(output, 4096) {
					_, _ = s.Write(piece)
				}
			}
		})
	}
}

func BenchmarkFrame(b *testing.B) {
	s := newScreen(120, 40, string(flood("redraw")))
	b.Run("whole", func(b *testing.B) {
		for b.Loop() {
			s.NewView().Frame()
		}
	})
	b.Run("key", func(b *testing.B) {
		v := s.NewView()
		keys := [...]string{"\ra", "\rb"}
		for i := 0; b.Loop(); i++ {
			write(s, keys[i%2])
			v.Frame()
		}
	})
}

// BenchmarkRewrap alternates between widths at which every row of a full
// history does and does not wrap.
func BenchmarkRewrap(b *testing.B) {
	s := newScreen(120, 40, string(flood("plain")))
	for i := 0; b.Loop(); i++ {
		s.Resize(pane.Size{Cols: 60 + i%2*60, Rows: 40})
	}
}
