// Package input is the one way in for users' text: encodings, positions, limits, strict YAML and JSON,
// near misses, dates and durations. Its errors are *lakeschema.InputError. It also spells YAML and JSON
// so that they read back, and replaces a file whole.
package input

import (
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"lakeplan/lakeschema"
)

const saveAsUTF8 = "save the file as UTF-8"

// Decode returns data as UTF-8 with \n line ends and no byte order mark. It reads UTF-8, UTF-16 and
// UTF-32, the last two with a mark or starting with an ASCII character. Nothing is ever replaced:
// a byte that is not valid is an error.
func Decode(file string, data []byte) (string, error) {
	if len(data) > MaxSize {
		return "", TooLarge(file, MaxSize)
	}
	text, problem := transcode(data)
	text = unixLines(text)
	if i := strings.IndexByte(text, 0); i >= 0 {
		return "", &lakeschema.InputError{Pos: Position(file, text, i), Problem: "a NUL byte shows that this is not a text file", Remedy: "check the path, or " + saveAsUTF8}
	}
	if problem != "" {
		return "", &lakeschema.InputError{Pos: Position(file, text, len(text)), Problem: problem, Remedy: saveAsUTF8}
	}
	return text, nil
}

// Head decodes the first bytes of a file as far as they are valid, to tell its kind.
func Head(data []byte) string {
	text, _ := transcode(data)
	text, _, _ = strings.Cut(text, "\x00")
	return unixLines(text)
}

func unixLines(text string) string {
	if !strings.Contains(text, "\r") {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// transcode returns the text up to the first fault, and what that is.
func transcode(data []byte) (text, problem string) {
	switch width, order := encoding(data); width {
	case 2:
		text, problem = fromUTF16(data, order)
	case 4:
		text, problem = fromUTF32(data, order)
	default:
		text, problem = fromUTF8(data)
	}
	return strings.TrimLeft(text, "\ufeff"), problem
}

// encoding follows the table in YAML 1.2, section 5.2.
func encoding(data []byte) (width int, order binary.ByteOrder) {
	first := func(r uint32) bool { return r == 0xfeff || r > 0 && r < utf8.RuneSelf }
	orders := []binary.ByteOrder{binary.LittleEndian, binary.BigEndian}
	for _, order := range orders {
		if len(data) >= 4 && first(order.Uint32(data)) {
			return 4, order
		}
	}
	for _, order := range orders {
		if len(data) >= 2 && first(uint32(order.Uint16(data))) {
			return 2, order
		}
	}
	return 1, nil
}

func fromUTF8(data []byte) (text, problem string) {
	if utf8.Valid(data) {
		return string(data), ""
	}
	for i := 0; ; {
		r, size := utf8.DecodeRune(data[i:])
		if r == utf8.RuneError && size == 1 {
			return string(data[:i]), fmt.Sprintf("byte 0x%02X is not valid UTF-8", data[i])
		}
		i += size
	}
}

func fromUTF16(data []byte, order binary.ByteOrder) (text, problem string) {
	var b strings.Builder
	b.Grow(len(data) / 2)
	for ; len(data) >= 2; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				break
			}
			data = data[2:]
			if r = utf16.DecodeRune(r, rune(order.Uint16(data))); r == utf8.RuneError {
				return b.String(), "half of a surrogate pair is not valid UTF-16"
			}
		}
		b.WriteRune(r)
	}
	if len(data) > 0 {
		return b.String(), "the UTF-16 text ends inside a character"
	}
	return b.String(), ""
}

func fromUTF32(data []byte, order binary.ByteOrder) (text, problem string) {
	var b strings.Builder
	for ; len(data) >= 4; data = data[4:] {
		code := order.Uint32(data)
		if !utf8.ValidRune(rune(code)) {
			return b.String(), fmt.Sprintf("0x%X is not valid UTF-32", code)
		}
		b.WriteRune(rune(code))
	}
	if len(data) > 0 {
		return b.String(), "the UTF-32 text ends inside a character"
	}
	return b.String(), ""
}
