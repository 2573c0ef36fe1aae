package sqlite

import "slices"

// record reads the fields of a cell. There is at least one.
func (p *pager) record(c cell) ([]Value, error) {
	data, err := p.payload(c)
	if err != nil {
		return nil, err
	}
	headerLen, rest := varint(data)
	start := len(data) - len(rest)
	if headerLen <= int64(start) || headerLen > int64(len(data)) {
		return nil, errDamaged
	}
	var fields []Value
	for types, body := data[start:headerLen], data[headerLen:]; len(types) > 0; {
		var serial int64
		serial, types = varint(types)
		size := sizeOf(serial)
		if size < 0 || size > int64(len(body)) {
			return nil, errDamaged
		}
		fields = append(fields, decode(serial, body[:size]))
		body = body[size:]
	}
	return fields, nil
}

// payload joins the part of a record that is in its cell to the pages that it overflows into.
func (p *pager) payload(c cell) ([]byte, error) {
	if c.size < 0 || c.size > int64(p.pages)*int64(p.usable) {
		return nil, errDamaged
	}
	size := int(c.size)
	most := (p.usable-12)*64/255 - 23
	least := (p.usable-12)*32/255 - 23
	if c.kind == tableLeaf {
		most = p.usable - 35
	}
	if size <= most && size <= len(c.rest) {
		return c.rest[:size], nil
	}
	local := least + (size-least)%(p.usable-4)
	if local > most {
		local = least
	}
	if size <= most || local+4 > len(c.rest) {
		return nil, errDamaged
	}
	data := slices.Clone(c.rest[:local])
	for next := be.Uint32(c.rest[local:]); len(data) < size; {
		page, err := p.page(next)
		if err != nil {
			return nil, err
		}
		next = be.Uint32(page)
		data = append(data, page[4:]...)
	}
	return data[:size], nil
}

// The serial types that are not a size. From firstBlob on, the odd ones are text.
const (
	lastInteger = 6
	one         = 9
	firstBlob   = 12
)

func sizeOf(serial int64) int64 {
	switch {
	case serial < 0:
		return -1
	case serial < firstBlob:
		return [firstBlob]int64{0, 1, 2, 3, 4, 6, 8, 8}[serial]
	default:
		return (serial - firstBlob) / 2
	}
}

func decode(serial int64, data []byte) (v Value) {
	switch {
	case serial > 0 && serial <= lastInteger:
		v.Int = int64(int8(data[0]))
		for _, b := range data[1:] {
			v.Int = v.Int<<8 | int64(b)
		}
	case serial == one:
		v.Int = 1
	case serial > firstBlob && serial%2 == 1:
		v.Text = string(data)
	}
	return v
}

// varint reads up to nine bytes, of which the last gives all its bits. It is
// -1 if data ends first.
func varint(data []byte) (n int64, rest []byte) {
	for i, b := range data {
		if i == 8 {
			return n<<8 | int64(b), data[i+1:]
		}
		n = n<<7 | int64(b&0x7f)
		if b < 0x80 {
			return n, data[i+1:]
		}
	}
	return -1, nil
}
