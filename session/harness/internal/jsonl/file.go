package jsonl

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// CompressedSuffix is added to the name of a transcript when its harness compresses it.
const CompressedSuffix = ".zst"

const (
	bufferSize    = 64 << 10
	checksumBytes = 1 << 10
	maxZstdWindow = 128 << 20
	// padding is what may surround a row: white space, a byte order mark, or the zeros that a crash leaves.
	padding = " \t\r\n\x00\ufeff"
)

// file is an open transcript. Its offsets count the bytes after decompression.
type file struct {
	raw     *os.File
	decoder *zstd.Decoder // nil unless the file is compressed
}

// locate returns the name that a transcript has now. A harness may compress an
// idle transcript, and expands it again when the conversation resumes.
func locate(path string) (string, fs.FileInfo, error) {
	path = strings.TrimSuffix(path, CompressedSuffix)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) && path != "" {
		path += CompressedSuffix
		info, err = os.Stat(path)
	}
	if err == nil && !info.Mode().IsRegular() { // Opening a named pipe would block.
		err = fmt.Errorf("%s is not a regular file", path)
	}
	return path, info, err
}

func openFile(path string) (*file, error) {
	path, _, err := locate(path)
	if err != nil {
		return nil, err
	}
	f := &file{}
	f.raw, err = os.Open(path)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(path, CompressedSuffix) {
		f.decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, errors.Join(err, f.raw.Close())
		}
	}
	return f, nil
}

func (f *file) close() {
	if f.decoder != nil {
		f.decoder.Close()
	}
	_ = f.raw.Close() // Nothing was written.
}

// from returns a reader that starts at an offset. It replaces any earlier reader.
func (f *file) from(offset int64) (io.Reader, error) {
	if f.decoder == nil {
		return io.NewSectionReader(f.raw, offset, End-offset), nil
	}
	if err := f.decoder.Reset(io.NewSectionReader(f.raw, 0, End)); err != nil {
		return nil, err
	}
	_, err := io.CopyN(io.Discard, f.decoder, offset)
	return f.decoder, err
}

// checksum sums the bytes just before an offset. It returns zero if the file is shorter.
func (f *file) checksum(offset int64) uint32 {
	data := make([]byte, min(offset, checksumBytes))
	r, err := f.from(offset - int64(len(data)))
	if err == nil {
		_, err = io.ReadFull(r, data)
	}
	if err != nil {
		return 0
	}
	return crc32.ChecksumIEEE(data)
}

// scan passes visit each line that begins between two offsets.
func (f *file) scan(start, end int64, visit func(*Line) error) (scanResult, error) {
	result := scanResult{end: start}
	source, err := f.from(start)
	if err != nil {
		return result, err
	}
	lines := lineReader{source: bufio.NewReaderSize(source, bufferSize)}
	for result.end < end {
		data, size, err := lines.next()
		if _, isUnreadable := errors.AsType[*fs.PathError](err); isUnreadable {
			return result, err
		}
		line := Line{Bytes: bytes.Trim(data, padding), Offset: result.end}
		if err != nil && !json.Valid(line.Bytes) {
			// Any other error than the end of the file comes from damaged compressed data.
			result.isCut = len(line.Bytes) > 0 || !errors.Is(err, io.EOF)
			break
		}
		result.end += size
		if len(line.Bytes) == 0 {
			continue
		}
		isWhole, err := visitRows(&line, visit)
		if errors.Is(err, fs.SkipAll) {
			break
		}
		if err != nil {
			return result, err
		}
		if !isWhole {
			result.damaged++
		}
	}
	return result, nil
}

// visitRows visits a line, and then whatever can be saved of it if it was damaged.
func visitRows(line *Line, visit func(*Line) error) (isWhole bool, err error) {
	if err := visit(line); err != nil {
		return false, err
	}
	if !line.isDamaged { // The visitor may not have decoded it.
		return line.Bytes[0] == '{' && bytes.HasSuffix(line.Bytes, []byte("}")), nil
	}
	rows, isWhole := line.salvage()
	for _, row := range rows {
		if err := visit(&row); err != nil {
			return false, err
		}
	}
	return isWhole, nil
}
