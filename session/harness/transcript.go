package harness

import "github.com/stepseal/stepseal/handoff/record"

// TranscriptReader is an adapter that can read its harness's transcripts. The
// same reader feeds the record during a session and for `adopt`.
type TranscriptReader interface {
	// ReadTranscript passes add each entry after a cursor, oldest first. The empty
	// cursor is the start. It skips rows that it does not know, reads what it can
	// of a damaged file, and leaves a half-written last row for the next call.
	//
	// Its time follows what is new, and its memory does not grow with the
	// transcript. It stops at the first error from add, and returns that error.
	ReadTranscript(native NativeSession, from Cursor, add func(record.Entry) error) (TranscriptRead, error)
}

// Cursor is an adapter's own note of how far it has read a transcript. It is stored between reads.
type Cursor string

// TranscriptRead is the result of reading a transcript.
type TranscriptRead struct {
	Next Cursor
	// Rewound lists the keys of entries that the user has since taken back, by
	// rewinding or branching the conversation. They may be from this read or an earlier one.
	// It also lists entries that stood for something undecided, such as a proposed plan or a
	// queued prompt, once that is decided. A key may be one that was never given.
	Rewound []string
	// Warnings describe the parts that could not be read.
	Warnings []string
}

// UsageReader is an adapter whose transcripts say what each response used.
type UsageReader interface {
	// ReadUsage passes add each response after a cursor, and returns the next cursor. It may pass
	// a response again under the same key, and the last figures count. A response that the
	// user has taken back was still paid for, so it counts too.
	ReadUsage(native NativeSession, from Cursor, add func(record.Usage)) (Cursor, error)
}
