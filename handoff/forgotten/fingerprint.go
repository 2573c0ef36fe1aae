package forgotten

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"slices"
)

// fingerprint recognises one form of a text. It is part of the stored format.
type fingerprint struct {
	Marker string `json:"marker"`
	Length int    `json:"length"`
	// Filter is a few bits of a rolling hash. It spares computing Sum at every offset.
	Filter uint16 `json:"filter"`
	Salt   string `json:"salt"`
	Sum    []byte `json:"sum"`
}

// rollingBase is the multiplier of the rolling hash. Any large odd number would do.
const rollingBase = 0x9e3779b97f4a7c15

func newFingerprint(form []byte, marker string) fingerprint {
	f := fingerprint{Marker: marker, Length: len(form), Salt: rand.Text()}
	var hash uint64
	for _, c := range form {
		hash = (hash + uint64(c)) * rollingBase
	}
	f.Filter = filterOf(hash)
	f.Sum = f.sumOf(form)
	return f
}

// filterOf keeps the highest bits of a rolling hash, which are the best mixed.
func filterOf(hash uint64) uint16 { return uint16(hash >> 48) }

func (f fingerprint) sumOf(form []byte) []byte {
	sum := sha256.Sum256(slices.Concat([]byte(f.Salt), form))
	return sum[:]
}

func (f fingerprint) matches(form []byte) bool {
	return len(form) == f.Length && bytes.Equal(f.sumOf(form), f.Sum)
}

// find returns where the form is in squeezed content.
func (f fingerprint) find(content []byte) []span {
	if f.Length <= 0 || len(content) < f.Length {
		return nil
	}
	oldestWeight := uint64(1)
	for range f.Length {
		oldestWeight *= rollingBase
	}

	var spans []span
	var hash uint64
	for i, c := range content {
		start := i + 1 - f.Length
		if start > 0 {
			hash -= uint64(content[start-1]) * oldestWeight
		}
		hash = (hash + uint64(c)) * rollingBase
		if start >= 0 && filterOf(hash) == f.Filter && f.matches(content[start:i+1]) {
			spans = append(spans, span{start, i + 1, f.Marker})
		}
	}
	return spans
}
