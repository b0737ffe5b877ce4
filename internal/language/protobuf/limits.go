package protobuf

import (
	"fmt"
	"strings"
	"text/scanner"

	"google.golang.org/protobuf/encoding/protowire"

	"lakeplan/internal/language/schemafile"
	"lakeplan/lakeschema"
)

const (
	maxNesting = 500
	// maxMembers bounds a message, which the compiler links in time that grows with its fields times its
	// oneofs. In proto3, each optional field is one.
	maxMembers = 25_000
)

// measure holds a file to the limits before it is parsed, since the compiler has none of its own until it
// has built the whole tree. Go's tokens are near enough to Protobuf's to count them.
func (c *compiler) measure(file, text string) error {
	var s scanner.Scanner
	s.Init(strings.NewReader(text))
	s.Mode, s.Error = scanner.GoTokens&^(scanner.SkipComments|scanner.ScanRawStrings), func(*scanner.Scanner, string) {}
	// members counts the statements within each open bracket.
	members := []int{0}
	for token := s.Scan(); token != scanner.EOF; token = s.Scan() {
		switch last := len(members) - 1; token {
		case '{', '<', '[':
			members = append(members, 0)
		case '}', '>', ']':
			members = members[:max(last, 1)]
		case ';':
			members[last]++
		}
		var problem, remedy string
		switch c.tokens++; {
		case c.tokens > schemafile.MaxTokens:
			problem, remedy = fmt.Sprintf("the schema has more than %d tokens", schemafile.MaxTokens), "keep only what the table needs"
		case len(members) > maxNesting:
			problem, remedy = fmt.Sprintf("brackets are nested more than %d deep", maxNesting), "flatten them"
		case members[len(members)-1] > maxMembers:
			problem, remedy = fmt.Sprintf("a definition has more than %d members", maxMembers), "group them in several"
		default:
			continue
		}
		return &lakeschema.InputError{Pos: lakeschema.Position{File: file, Line: s.Line, Column: s.Column}, Problem: problem, Remedy: remedy}
	}
	return nil
}

// measureDescriptors counts what has a length on the wire, since two bytes there can be a descriptor
// of hundreds in memory. Without its schema a text looks like a message, which can only raise the count.
func measureDescriptors(name string, data []byte) error {
	parts := [][]byte{data}
	for i := 0; i < len(parts); i++ {
		for rest := parts[i]; len(rest) > 0; {
			_, kind, size := protowire.ConsumeField(rest)
			if size < 0 {
				break
			}
			if kind == protowire.BytesType {
				_, _, tagSize := protowire.ConsumeTag(rest)
				value, _ := protowire.ConsumeBytes(rest[tagSize:])
				parts = append(parts, value)
			}
			if rest = rest[size:]; len(parts) > schemafile.MaxTokens {
				return &lakeschema.InputError{Pos: lakeschema.Position{File: name},
					Problem: fmt.Sprintf("the descriptors hold more than %d names and definitions", schemafile.MaxTokens), Remedy: "compile only what the table needs"}
			}
		}
	}
	return nil
}
