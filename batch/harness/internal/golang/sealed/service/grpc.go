package service

import (
	"context"
	"encoding/json"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// call calls a gRPC method, with its messages as JSON. The status is the gRPC code, and an error's body has its message.
func (s *testService) call(method, body string, headers ...string) *serviceResponse {
	s.t.Helper()
	found, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(strings.ReplaceAll(method[1:], "/", ".")))
	s.must(err)
	empty := func(message protoreflect.MessageDescriptor) proto.Message {
		messageType, err := protoregistry.GlobalTypes.FindMessageByName(message.FullName())
		s.must(err)
		return messageType.New().Interface()
	}
	request, reply := empty(found.(protoreflect.MethodDescriptor).Input()), empty(found.(protoreflect.MethodDescriptor).Output())
	s.must(protojson.Unmarshal([]byte(s.fill(body)), request))
	ctx, cancel := context.WithTimeout(context.Background(), s.patience)
	defer cancel()
	for _, header := range headers {
		ctx = metadata.AppendToOutgoingContext(ctx, strings.SplitN(s.fill(header), ": ", 2)...)
	}
	//nolint:staticcheck // every version of gRPC has Dial
	connection, err := grpc.Dial(s.fill("127.0.0.1:{{grpcPort}}"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	s.must(err)
	defer connection.Close()
	result := status.Convert(connection.Invoke(ctx, method, request, reply))
	s.must(ctx.Err())
	r := &serviceResponse{service: s, request: method, status: int(result.Code())}
	if result.Err() != nil {
		r.body, err = json.Marshal(map[string]string{"error": result.Message()})
	} else {
		r.body, err = protojson.MarshalOptions{UseProtoNames: true}.Marshal(reply)
	}
	s.must(err)
	return r
}
