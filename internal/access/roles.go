package access

import (
	"context"
	"crypto/subtle"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Role is what a token stands for.
type Role int

// The roles, weakest first.
const (
	Nobody Role = iota
	Viewer
	Worker
	Client
)

// workerCalls is all that the worker token may call. A new call is closed to it until listed here.
var workerCalls = map[string]bool{
	jackpotv1.WorkService_Work_FullMethodName:         true,
	jackpotv1.WorkService_Ask_FullMethodName:          true,
	jackpotv1.WorkService_Tell_FullMethodName:         true,
	jackpotv1.FileService_UploadFile_FullMethodName:   true,
	jackpotv1.FileService_DownloadFile_FullMethodName: true,
}

// RoleOfToken takes the same time for every wrong token of a length.
func (s *Secrets) RoleOfToken(token string) Role {
	for role, known := range [...]string{Viewer: s.Viewer, Worker: s.Worker, Client: s.Client} {
		if subtle.ConstantTimeCompare([]byte(token), []byte(known)) == 1 {
			return Role(role)
		}
	}
	return Nobody
}

// RoleOf gives the role of a call's sender.
func (s *Secrets) RoleOf(ctx context.Context) Role {
	values := metadata.ValueFromIncomingContext(ctx, "authorization")
	if len(values) != 1 {
		return Nobody
	}
	scheme, token, _ := strings.Cut(values[0], " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return Nobody
	}
	return s.RoleOfToken(token)
}

func (s *Secrets) admit(ctx context.Context, method string) error {
	switch role := s.RoleOf(ctx); {
	case role == Client, role == Worker && workerCalls[method]:
		return nil
	case role == Nobody:
		return status.Error(codes.Unauthenticated, `the token is missing or wrong: send "authorization: Bearer TOKEN", with the token of a current access file`)
	default:
		return status.Errorf(codes.PermissionDenied, "this token may not call %s: use the one in client.access", method)
	}
}

// Interceptors returns the options that check the token of every call and stream.
func (s *Secrets) Interceptors() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.UnaryInterceptor(func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
			if err := s.admit(ctx, info.FullMethod); err != nil {
				return nil, err
			}
			return handle(ctx, request)
		}),
		grpc.StreamInterceptor(func(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
			if err := s.admit(stream.Context(), info.FullMethod); err != nil {
				return err
			}
			return handle(service, stream)
		}),
	}
}
