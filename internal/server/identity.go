package server

import (
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"historyd/internal/access"
	"historyd/internal/config"
	"historyd/internal/server/request"
	"historyd/internal/status"
)

// identify says who is asking. Behind a proxy, a request that does not say gets no answer.
func (s *Server) identify(r *http.Request) (access.Viewer, error) {
	if s.config.Auth != config.AuthProxy {
		return access.Everything, nil
	}
	if !s.fromTrustedProxy(r) {
		return access.Viewer{}, &request.Error{
			Status:  http.StatusUnauthorized,
			Message: "the request did not come from a --trusted-proxy address",
		}
	}
	// Two values mean that the proxy added its own to one that the client made up.
	users := r.Header.Values(s.config.UserHeader)
	if len(users) != 1 || strings.TrimSpace(users[0]) == "" {
		return access.Viewer{}, &request.Error{
			Status:  http.StatusUnauthorized,
			Message: "the proxy did not name exactly one user in " + s.config.UserHeader,
		}
	}
	viewer := access.Viewer{Names: s.config.SparkNames(strings.TrimSpace(users[0]))}
	for group := range strings.SplitSeq(strings.Join(r.Header.Values(s.config.GroupsHeader), ","), ",") {
		if group = strings.TrimSpace(group); group != "" {
			viewer.Groups = append(viewer.Groups, group)
		}
	}
	viewer.Admin = viewer.In(status.ACL{Users: s.config.Admins, Groups: s.config.AdminGroups})
	return viewer, nil
}

func (s *Server) fromTrustedProxy(r *http.Request) bool {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	trusted := func(prefix netip.Prefix) bool { return prefix.Contains(peer.Addr().Unmap().WithZone("")) }
	return err == nil && slices.ContainsFunc(s.config.TrustedProxies, trusted)
}

// hostAllowed keeps a web page from reading a server on loopback through a DNS name of its own.
// A server elsewhere has names that it cannot know.
func (s *Server) hostAllowed(host string) bool {
	if !s.config.Loopback() {
		return true
	}
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	host = strings.TrimSuffix(strings.Trim(host, "[]"), ".")
	if address, err := netip.ParseAddr(host); err == nil && address.IsLoopback() {
		return true
	}
	named := func(allowed string) bool { return strings.EqualFold(allowed, host) }
	return named("localhost") || slices.ContainsFunc(s.config.AllowedHosts, named)
}
