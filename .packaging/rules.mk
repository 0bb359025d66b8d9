PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/stctrace
BASH_COMPLETION_DIR ?= $(DATADIR)/bash-completion/completions
ZSH_COMPLETION_DIR ?= $(DATADIR)/zsh/site-functions

VERSION := $(shell sed -n 's/.*STCTRACE_VERSION "\(.*\)"/\1/p' include/stctrace/version.h)
RELEASE_TIME = $(or $(SOURCE_DATE_EPOCH),$(shell git log -1 --format=%ct 2>/dev/null || \
                                                 stat -c %Y Makefile))
TOP_LEVEL := $(wildcard tracer analysis include tests docs Makefile run.sh README.md LICENSE \
                        .packaging .ci .clang-format .clang-tidy .gitignore)
DOCUMENTS = $(wildcard README.md) $(shell find docs -type f -not -name '*.1')
DESCRIPTIONS := $(addprefix $(BUILD)/share/,stctrace.1 completion.bash completion.zsh)

.PHONY: install uninstall dist deb

$(BUILD)/share/stctrace.1: FORM := man
$(BUILD)/share/completion.bash: FORM := bash
$(BUILD)/share/completion.zsh: FORM := zsh

$(BUILD)/share/stctrace.1: docs/stctrace.1
$(BUILD)/share/completion.bash: .packaging/completion.bash
$(BUILD)/share/completion.zsh: .packaging/completion.zsh

# The table of options takes the place of a template's line @OPTIONS@.
$(DESCRIPTIONS): $(PROGRAM)
	@mkdir -p $(@D)
	@$(PROGRAM) --describe-options $(FORM) >$@.options
	@sed -e '/@OPTIONS@/{r $@.options' -e 'd;}' $(filter-out $(PROGRAM),$^) >$@

all: $(DESCRIPTIONS)

install: all
	install -D -m 755 $(PROGRAM) "$(DESTDIR)$(BINDIR)/stctrace"
	sed -e 's|@VERSION@|$(VERSION)|' -e 's|@DOCDIR@|$(subst $() ,\\ ,$(DOCDIR))|' \
	    -e 's|@DATE@|$(shell date -u -d @$(RELEASE_TIME) +%F)|' $(BUILD)/share/stctrace.1 | \
	    install -D -m 644 /dev/stdin "$(DESTDIR)$(MANDIR)/man1/stctrace.1"
	install -D -m 644 $(BUILD)/share/completion.bash "$(DESTDIR)$(BASH_COMPLETION_DIR)/stctrace"
	install -D -m 644 $(BUILD)/share/completion.zsh "$(DESTDIR)$(ZSH_COMPLETION_DIR)/_stctrace"
	@for file in LICENSE $(DOCUMENTS); do \
	    install -D -m 644 "$$file" "$(DESTDIR)$(DOCDIR)/$$file" || exit; \
	done

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/stctrace" "$(DESTDIR)$(MANDIR)/man1/stctrace.1" \
	    "$(DESTDIR)$(BASH_COMPLETION_DIR)/stctrace" "$(DESTDIR)$(ZSH_COMPLETION_DIR)/_stctrace"
	@if cd "$(DESTDIR)$(DOCDIR)" 2>/dev/null; then \
	    rm -f LICENSE $(DOCUMENTS) && \
	    rmdir -p --ignore-fail-on-non-empty $(filter-out ./,$(sort $(dir $(DOCUMENTS)))) 2>/dev/null; \
	    rmdir --ignore-fail-on-non-empty "$$PWD"; \
	fi

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/stctrace-$(VERSION).tar.gz --transform 's|^|stctrace-$(VERSION)/|S' \
	    --sort=name --owner=0 --group=0 --numeric-owner --mode=go=u-w --mtime=@$(RELEASE_TIME) \
	    $(TOP_LEVEL)

# A build of its own, with Debian's hardening flags.
deb:
	@command -v dpkg-buildflags >/dev/null || { echo "this needs dpkg-dev" >&2; exit 1; }
	rm -rf $(BUILD)/deb/debian
	eval "$$(DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --export=sh)" && umask 022 && \
	    $(MAKE) BUILD=$(BUILD)/deb DESTDIR=$(BUILD)/deb/debian/stctrace PREFIX=/usr \
	    ZSH_COMPLETION_DIR=/usr/share/zsh/vendor-completions install
	SOURCE_DATE_EPOCH=$(RELEASE_TIME) .packaging/deb.sh $(VERSION) $(BUILD)/deb $(BUILD)
