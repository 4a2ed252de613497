# One Go program as each kind of file, with its debug data and without.
GOPCLNTAB := $(FIXTURES)/gopclntab

fixtures: $(foreach kind,plain pie external arm64,$(GOPCLNTAB)/$(kind) $(GOPCLNTAB)/$(kind)-stripped)

$(GOPCLNTAB)/%: tests/cases/go-stripped/app.go
	@mkdir -p $(@D)
	@GOARCH=$(if $(filter arm64%,$*),arm64) go build $(if $(filter pie% external%,$*),-buildmode=pie) \
		-ldflags='$(if $(filter %-stripped,$*),-s -w) $(if $(filter external%,$*),-linkmode=external)' \
		-o $@ $<
