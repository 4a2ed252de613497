# An empty PostgreSQL cluster, which takes too long to make in a guest, less the two template
# databases. initdb refuses to run as root.
fixtures: $(FIXTURES)/cluster/PG_VERSION

$(FIXTURES)/cluster/PG_VERSION:
	@rm -rf $(@D) && mkdir -p $(FIXTURES)
	@set -e; scratch=$$(mktemp -d); trap 'rm -rf $$scratch' EXIT; chmod 777 $$scratch; \
		[ $$(id -u) != 0 ] || as='setpriv --reuid nobody --regid nogroup --clear-groups'; \
		(cd / && $$as /usr/lib/postgresql/15/bin/initdb -N -A trust -U postgres --no-locale \
			--wal-segsize 1 -D $$scratch/data >/dev/null); \
		rm -r $$scratch/data/base/[14]; cp -r $$scratch/data $(@D); chmod -R a+rX $(@D)
