# The programs that the files in contrib/ are for.
TEST_PACKAGES += s6 ucspi-tcp socat tini systemd git zsh mandoc
TEST_PACKAGES += libwrap0 libtirpc3 libpopt0 netbase

# Installing these two would start a daemon and a timer, so they are only unpacked. The second line
# above is what they need. Without apt, the tests take them from the PATH.
DAEMONS = xinetd logrotate

test-blackbox: $(if $(wildcard /usr/bin/apt-get),$(DAEMONS:%=$(BUILD)/daemons/usr/sbin/%))

$(BUILD)/daemons/usr/sbin/%:
	@mkdir -p $(@D)
	@apt-cache show $* >/dev/null 2>&1 || $$([ $$(id -u) = 0 ] || echo sudo) apt-get -qq update
	@cd $(BUILD)/daemons && apt-get -qq -o APT::Sandbox::User=$$(id -un) download $* && \
	    dpkg-deb -x $*_*.deb . && rm $*_*.deb
