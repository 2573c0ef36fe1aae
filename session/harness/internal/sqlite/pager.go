package sqlite

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
)

const (
	magic           = "SQLite format 3\x00"
	headerSize      = 100
	logHeaderSize   = 32
	frameHeaderSize = 24
	logMagic        = 0x377f0682 // plus one if its checksums are big-endian
)

var (
	errFormat  = errors.New("not an SQLite database")
	errDamaged = errors.New("the database is damaged, or is being written")

	be = binary.BigEndian
)

// pager reads pages, from the log where that has a newer one.
type pager struct {
	file, log    *os.File
	size, usable int              // of a page
	pages        int              // at most
	logged       map[uint32]int64 // offsets in the log
}

// openRegular refuses a named pipe, which would block.
func openRegular(path string) (f *os.File, size int64, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, errFormat
	}
	f, err = os.Open(path)
	return f, info.Size(), err
}

func openPager(path string) (*pager, error) {
	file, size, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	p := &pager{file: file, logged: map[uint32]int64{}}
	if err = p.readHeader(); err == nil {
		p.log, _, err = openRegular(path + "-wal")
	}
	switch {
	case err == nil:
		p.readLog()
	case !errors.Is(err, fs.ErrNotExist):
		p.Close()
		return nil, err
	}
	p.pages = int(size/int64(p.size)) + len(p.logged)
	return p, nil
}

func (p *pager) readHeader() error {
	header := make([]byte, headerSize)
	if _, err := p.file.ReadAt(header, 0); err != nil || !bytes.HasPrefix(header, []byte(magic)) {
		return errFormat
	}
	p.size = int(be.Uint16(header[16:]))
	if p.size == 1 {
		p.size = 1 << 16
	}
	const smallest, utf8 = 480, 1
	p.usable = p.size - int(header[20])
	if p.usable < smallest || be.Uint32(header[56:]) > utf8 {
		return errFormat
	}
	return nil
}

// readLog notes the frames up to the last whole commit. What follows that is
// unfinished, or is left from before the log was last reset.
func (p *pager) readLog() {
	in := bufio.NewReaderSize(p.log, 256<<10)
	header := make([]byte, logHeaderSize)
	frame := make([]byte, frameHeaderSize+p.size)
	if _, err := io.ReadFull(in, header); err != nil || be.Uint32(header)&^1 != logMagic || int(be.Uint32(header[8:])) != p.size {
		return
	}
	sum := checksum{order: binary.LittleEndian}
	if be.Uint32(header)&1 == 1 {
		sum.order = be
	}
	sum.add(header[:24])
	pending := map[uint32]int64{}
	for offset := int64(logHeaderSize); ; offset += int64(len(frame)) {
		if _, err := io.ReadFull(in, frame); err != nil || !bytes.Equal(frame[8:16], header[16:24]) {
			return
		}
		sum.add(frame[:8])
		sum.add(frame[frameHeaderSize:])
		if sum.a != be.Uint32(frame[16:]) || sum.b != be.Uint32(frame[20:]) {
			return
		}
		pending[be.Uint32(frame)] = offset + frameHeaderSize
		if commits := be.Uint32(frame[4:]) != 0; commits {
			maps.Copy(p.logged, pending)
			clear(pending)
		}
	}
}

type checksum struct {
	order binary.ByteOrder
	a, b  uint32
}

func (c *checksum) add(data []byte) {
	for ; len(data) >= 8; data = data[8:] {
		c.a += c.order.Uint32(data) + c.b
		c.b += c.order.Uint32(data[4:]) + c.a
	}
}

// page returns the usable part of a page. They count from 1.
func (p *pager) page(n uint32) ([]byte, error) {
	from := p.file
	offset := (int64(n) - 1) * int64(p.size)
	if logged, ok := p.logged[n]; ok {
		from = p.log
		offset = logged
	}
	data := make([]byte, p.usable)
	if _, err := from.ReadAt(data, offset); err != nil {
		return nil, errDamaged
	}
	return data, nil
}

// Close closes the files. Nothing was written, so nothing can fail.
func (p *pager) Close() {
	_ = p.file.Close()
	if p.log != nil {
		_ = p.log.Close()
	}
}
