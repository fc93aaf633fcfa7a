package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/proto/client"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/store"
)

// probe sends any method one empty message, and returns the code of its first answer.
func probe(ctx context.Context, connection *grpc.ClientConn, method, token string) codes.Code {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if token != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
	}
	stream, err := connection.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method)
	if err == nil {
		_, _ = stream.SendMsg(&emptypb.Empty{}), stream.CloseSend()
		err = stream.RecvMsg(&emptypb.Empty{})
	}
	if errors.Is(err, io.EOF) {
		return codes.OK
	}
	return status.Code(err)
}

func TestEveryMethodChecksTLSAndItsToken(t *testing.T) {
	r := newRig(t)
	secrets, roots := r.server.secrets, x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(secrets.CA))
	secure := get(grpc.NewClient(r.server.address, grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{RootCAs: roots}))))(t)
	defer secure.Close()
	plain := get(grpc.NewClient(r.server.address, grpc.WithTransportCredentials(insecure.NewCredentials())))(t)
	defer plain.Close()

	walked := 0
	for service, info := range r.server.grpc.GetServiceInfo() {
		for _, method := range info.Methods {
			walked++
			name := "/" + service + "/" + method.Name
			wantWorker := codes.PermissionDenied
			if service == "jackpot.v1.WorkService" || service == "jackpot.v1.FileService" {
				wantWorker = codes.OK
			}
			for token, want := range map[string]codes.Code{
				"": codes.Unauthenticated, "wrong": codes.Unauthenticated, secrets.Client[1:]: codes.Unauthenticated,
				secrets.Viewer: codes.PermissionDenied, secrets.Worker: wantWorker, secrets.Client: codes.OK,
			} {
				got := probe(r.ctx, secure, name, token)
				if got == codes.InvalidArgument || got == codes.NotFound { // It got in, with an empty request.
					got = codes.OK
				}
				if got != want {
					t.Errorf("%s with role %d: %v, want %v", name, secrets.RoleOfToken(token), got, want)
				}
			}
			if got := probe(r.ctx, plain, name, secrets.Client); got != codes.Unavailable {
				t.Errorf("%s without TLS: %v", name, got)
			}
		}
	}
	if walked < 20 {
		t.Fatalf("only %d methods were walked", walked)
	}
}

func TestAccessFilesSurviveARestartUntilRotated(t *testing.T) {
	r := newRig(t)
	read := func() client.Access { return get(client.ReadAccess(filepath.Join(r.config.Dir, WorkerAccessFile)))(t) }
	first := read()
	for _, name := range []string{ClientAccessFile, WorkerAccessFile, SecretsFile, StoreFile} {
		if mode := get(os.Stat(filepath.Join(r.config.Dir, name)))(t).Mode(); mode != 0o600 {
			t.Errorf("%s has mode %v", name, mode)
		}
	}
	if r = r.restart(); read() != first || !strings.HasPrefix(first.Address, "127.0.0.1:") {
		t.Fatalf("the access changed from %v to %v", first, read())
	}
	r.config.RotateTokens = true
	r = r.restart()
	if code := codeOf(r.dial(first).Work.Ask(r.ctx, &pb.AskRequest{})); code != codes.Unauthenticated || read().Token == first.Token {
		t.Fatalf("the old token gives %v", code)
	}
}

func TestWorkerTokenReadsOnlyWhatOpenLeasesNeed(t *testing.T) {
	r := newRig(t)
	study := askedStudy("s", 5)
	study.Spec.Files = []*pb.File{{Path: "input", Content: []byte("input")}}
	r.create(study)
	r.create(askedStudy("other", 1))
	foreign := r.runToEnd("other").GetBest().GetSolutionSha256()
	worker := r.dial(r.server.WorkerAccess())
	may := func(hash string) bool { return worker.Download(r.ctx, hash, io.Discard) == nil }

	input := store.Hash([]byte("input"))
	if may(input) {
		t.Error("it reads an input without a lease")
	}
	r.tell(answer("s", r.ask("s")))
	if incumbent := r.ask("s").GetBest().GetSolutionSha256(); !may(input) || !may(incumbent) || may(foreign) {
		t.Errorf("input %t, incumbent %t, another study's best %t", may(input), may(incumbent), may(foreign))
	}
}

func TestFileNamesCannotLeaveTheirDirectory(t *testing.T) {
	r := newRig(t)
	for _, path := range []string{"../x", "/etc/x", "a/../../x", ""} {
		study := askedStudy("s", 1)
		study.Spec.Files = []*pb.File{{Path: path, Content: []byte{}}}
		if code := codeOf(r.Studies.CreateStudy(r.ctx, &pb.CreateStudyRequest{Study: study})); code != codes.InvalidArgument {
			t.Errorf("%q: %v", path, code)
		}
	}
}

func TestNewTokensDoNotInheritALoosenedMode(t *testing.T) {
	r := newRig(t)
	secrets := filepath.Join(r.config.Dir, SecretsFile)
	must.Succeed(t, os.Chmod(secrets, 0o644))
	r.config.RotateTokens = true
	r.restart()
	if mode := get(os.Stat(secrets))(t).Mode(); mode != 0o600 {
		t.Errorf("the secrets have mode %v", mode)
	}
}

func TestAUsersPageInTheDirectoryIsLeftAlone(t *testing.T) {
	config := Config{Dir: t.TempDir(), Dashboard: loopback + ":0"}
	page := filepath.Join(config.Dir, DashboardFile)
	r := startRig(t, config)
	leftByACrash := get(os.ReadFile(page))(t)
	must.Succeed(t, r.server.Close())
	must.Succeed(t, os.WriteFile(page, leftByACrash, 0o600))
	must.Succeed(t, startRig(t, config).server.Close())

	must.Succeed(t, os.WriteFile(page, []byte("mine"), 0o644))
	if _, err := Start(config); err == nil || !strings.Contains(err.Error(), "would overwrite") {
		t.Errorf("with a dashboard: %v", err)
	}
	must.Succeed(t, startRig(t, Config{Dir: config.Dir}).server.Close())
	if text := get(os.ReadFile(page))(t); string(text) != "mine" {
		t.Errorf("the page now reads %q", text)
	}
}
