package api

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
)

const (
	// maxKept is the longest answer that is kept. A longer one is made anew each time, and takes no memory.
	maxKept   = 64 << 20
	keptBlock = 256 << 10
)

var errTooLong = errors.New("the answer is too long to keep")

// keptText is an answer in compressed blocks. The rows of a list are much alike, so it shrinks tenfold or more.
type keptText [][]byte

// keepText is nil for an answer that is too long.
func keepText(answer streamer) (text keptText, size int) {
	var packer textPacker
	if answer.stream(&packer) != nil {
		return nil, 0
	}
	packer.seal()
	for _, block := range packer.blocks {
		size += cap(block)
	}
	return packer.blocks, size
}

func (t keptText) stream(w io.Writer) error {
	var plain []byte
	for _, block := range t {
		var err error
		plain, err = s2.Decode(plain, block)
		if err != nil {
			return err
		}
		_, err = w.Write(plain)
		if err != nil {
			return err
		}
	}
	return nil
}

type textPacker struct {
	blocks  keptText
	open    bytes.Buffer
	scratch []byte
	length  int
}

func (p *textPacker) Write(text []byte) (int, error) {
	p.length += len(text)
	if p.length > maxKept {
		return 0, errTooLong
	}
	p.open.Write(text)
	if p.open.Len() >= keptBlock {
		p.seal()
	}
	return len(text), nil
}

func (p *textPacker) seal() {
	p.scratch = s2.Encode(p.scratch[:cap(p.scratch)], p.open.Bytes())
	p.blocks = append(p.blocks, slices.Clone(p.scratch))
	p.open.Reset()
}
