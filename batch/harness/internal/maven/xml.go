package maven

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const largestFile = 8 << 20

// An error of this file completes a sentence about what was read, and names no path.
var (
	errAbsent   = errors.New("is absent")
	errTooLarge = fmt.Errorf("is over the limit of %d MiB", largestFile>>20)
)

func readLimited(from io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(from, largestFile+1))
	if len(content) > largestFile {
		return nil, errTooLarge
	}
	return content, err
}

func readFile(files fs.FS, name string) ([]byte, error) {
	file, err := files.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errAbsent
	}
	var content []byte
	if err == nil {
		defer file.Close()
		content, err = readLimited(file)
	}
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot be read: %w", withPath.Err)
	}
	return content, err
}

func readXML[T any](files fs.FS, name string) (*T, error) {
	content, err := readFile(files, name)
	if err != nil {
		return nil, err
	}
	return decode[T](content)
}

// decode passes over a declared encoding: coordinates are ASCII in all that are in use.
func decode[T any](content []byte) (*T, error) {
	decoder := xml.NewDecoder(transform.NewReader(bytes.NewReader(content), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	decoder.Entity, decoder.CharsetReader = xml.HTMLEntity, func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	var into T
	if err := xml.NewTokenDecoder(trimmed{decoder}).Decode(&into); errors.Is(err, io.EOF) {
		return nil, errors.New("has no XML in it")
	} else if err != nil {
		return nil, fmt.Errorf("is not valid: %w", err)
	}
	return &into, nil
}

// trimmed drops the space around values, as Maven does.
type trimmed struct{ xml.TokenReader }

func (t trimmed) Token() (xml.Token, error) {
	token, err := t.TokenReader.Token()
	if text, ok := token.(xml.CharData); ok {
		token = xml.CharData(bytes.TrimSpace(text))
	}
	return token, err
}
