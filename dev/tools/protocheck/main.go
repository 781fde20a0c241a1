// Command protocheck compares the declarations in a folder of .proto files with the descriptors
// that Pulumi's SDK, terraform-plugin-go and go-plugin are compiled from.
//
// Our message names are our own, so messages are paired by walking from each call.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	// Each registers its descriptors.
	_ "github.com/hashicorp/go-plugin"
	_ "github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	_ "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

func main() {
	err := errors.New("usage: protocheck FOLDER")
	if len(os.Args) == 2 {
		err = run(os.Args[1])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(folder string) error {
	names, err := fs.Glob(os.DirFS(folder), "*.proto")
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return fmt.Errorf("%s holds no .proto file", folder)
	}
	sources := &protocompile.SourceResolver{ImportPaths: []string{folder}}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(sources)}
	files, err := compiler.Compile(context.Background(), names...)
	if err != nil {
		return err
	}
	c := comparison{paired: map[[2]protoreflect.FullName]bool{}, reached: map[protoreflect.FullName]bool{}}
	for _, file := range files {
		for i := range file.Services().Len() {
			c.service(file.Services().Get(i))
		}
		c.allReached(file)
		fmt.Println("compared", file.Path())
	}
	return errors.Join(c.problems...)
}

type comparison struct {
	// One message of ours can stand for several of theirs, and messages can be recursive.
	paired   map[[2]protoreflect.FullName]bool
	reached  map[protoreflect.FullName]bool
	problems []error
}

func (c *comparison) report(ours protoreflect.Descriptor, format string, values ...any) {
	c.problems = append(c.problems, fmt.Errorf("%s: %s", ours.FullName(), fmt.Sprintf(format, values...)))
}

func (c *comparison) service(ours protoreflect.ServiceDescriptor) {
	found, _ := protoregistry.GlobalFiles.FindDescriptorByName(ours.FullName())
	theirs, ok := found.(protoreflect.ServiceDescriptor)
	if !ok {
		c.report(ours, "upstream has no such service")
		return
	}
	for i := range ours.Methods().Len() {
		call := ours.Methods().Get(i)
		other := theirs.Methods().ByName(call.Name())
		if other == nil {
			c.report(call, "upstream has no such call")
			continue
		}
		if call.IsStreamingClient() != other.IsStreamingClient() || call.IsStreamingServer() != other.IsStreamingServer() {
			c.report(call, "it streams differently upstream")
		}
		c.message(call.Input(), other.Input())
		c.message(call.Output(), other.Output())
	}
}

func (c *comparison) message(ours, theirs protoreflect.MessageDescriptor) {
	pair := [2]protoreflect.FullName{ours.FullName(), theirs.FullName()}
	if c.paired[pair] {
		return
	}
	c.paired[pair], c.reached[ours.FullName()] = true, true
	for i := range ours.Fields().Len() {
		field := ours.Fields().Get(i)
		// By name, or two fields of one type could swap numbers unnoticed. The JSON name is the
		// same for `accept_secrets` and `acceptSecrets`.
		other := theirs.Fields().ByJSONName(field.JSONName())
		switch {
		case other == nil:
			c.report(field, "%s has no such field", theirs.FullName())
		case shape(field) != shape(other):
			c.report(field, "is `%s`, but `%s` in %s", shape(field), shape(other), theirs.FullName())
		case field.Message() != nil:
			c.message(field.Message(), other.Message())
		case field.Enum() != nil:
			c.enum(field.Enum(), other.Enum())
		}
	}
}

// shape is all of a field that decides how it is encoded.
func shape(field protoreflect.FieldDescriptor) string {
	label := ""
	switch oneof := field.ContainingOneof(); {
	case field.IsMap():
		label = "map "
	case field.IsList():
		label = "repeated "
	case oneof != nil && !oneof.IsSynthetic():
		label = "oneof "
	}
	return fmt.Sprintf("%s%s = %d", label, field.Kind(), field.Number())
}

func (c *comparison) enum(ours, theirs protoreflect.EnumDescriptor) {
	c.reached[ours.FullName()] = true
	for i := range ours.Values().Len() {
		value := ours.Values().Get(i)
		if other := theirs.Values().ByName(value.Name()); other == nil {
			c.report(value, "%s has no such value", theirs.FullName())
		} else if value.Number() != other.Number() {
			c.report(value, "is %d, but %d in %s", value.Number(), other.Number(), theirs.FullName())
		}
	}
}

// A scope is a file or a message.
type scope interface {
	Messages() protoreflect.MessageDescriptors
	Enums() protoreflect.EnumDescriptors
}

// allReached reports what no walk came to, since that was compared with nothing.
func (c *comparison) allReached(parent scope) {
	var declared []protoreflect.Descriptor
	for i := range parent.Enums().Len() {
		declared = append(declared, parent.Enums().Get(i))
	}
	for i := range parent.Messages().Len() {
		declared = append(declared, parent.Messages().Get(i))
		c.allReached(parent.Messages().Get(i))
	}
	for _, each := range declared {
		if !c.reached[each.FullName()] {
			c.report(each, "no call leads to it")
		}
	}
}
