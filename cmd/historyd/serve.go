package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"historyd/internal/answer"
	"historyd/internal/config"
	"historyd/internal/history"
	"historyd/internal/server"
)

// drainTime is how long requests get to finish after a signal.
const drainTime = 5 * time.Second

func serve(ctx context.Context, cfg *config.Config, options history.Options) error {
	// Each piece of an answer has its own write deadline, so that a long download is not cut off.
	web := &http.Server{
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 256 << 10, ErrorLog: slog.NewLogLogger(options.Logger.Handler(), slog.LevelWarn),
	}
	scheme := "http"
	if cfg.TLSCert != "" {
		pair, err := tls.LoadX509KeyPair(cfg.TLSCert, cfg.TLSKey)
		if err != nil {
			return fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		scheme, web.TLSConfig = "https", &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	}
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return fmt.Errorf("cannot listen on %s: %w; choose another address with --listen", cfg.Listen, errors.Unwrap(err))
	}
	defer listener.Close()
	options.Ledger, err = openLedger(ctx, cfg, options)
	if err != nil {
		return fmt.Errorf("%w; see --ledger and --store", err)
	}
	defer options.Ledger.Close()
	h, err := history.Open(options)
	if err != nil {
		return err
	}
	defer h.Close()

	// The store closes only when no request reads it, since its files are mapped into memory.
	var requests sync.RWMutex
	handler := server.New(cfg, answer.Sources{History: h, Ledger: options.Ledger}, options.Logger)
	web.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.RLock()
		defer requests.RUnlock()
		handler.ServeHTTP(w, r)
	})
	defer requests.Lock()

	for _, notice := range cfg.Notices {
		options.Logger.Warn(notice)
	}
	options.Logger.Info("serving",
		"address", fmt.Sprintf("%s://%s%s/", scheme, listener.Addr(), cfg.BasePath),
		"store", cfg.Store,
		"ledger", options.Ledger.String(),
		"version", config.Version)
	failed := make(chan error, 1)
	go func() {
		if web.TLSConfig != nil {
			failed <- web.ServeTLS(listener, "", "")
		} else {
			failed <- web.Serve(listener)
		}
	}()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	if web.Shutdown(draining) != nil {
		web.Close()
	}
	return err
}
