# KiCad 10, SKiDL 3 and ngspice. The worker and the driver are not in the image: `pipeline` sends
# them when it starts a container, so changing them rebuilds nothing.
ARG BASE=debian:trixie-slim
FROM ${BASE}

# Backports come from whichever mirror the base already uses. The 3D models (3.3 GB) stay out, and so do the
# translations, which kicad-cli would look through 3,500 times at each start.
RUN export DEBIAN_FRONTEND=noninteractive \
 && apt-get update \
 && mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: trixie' | head -n 1) \
 && echo "deb $mirror trixie-backports main" > /etc/apt/sources.list.d/backports.list \
 && apt-get update \
 && apt-get install -y --no-install-recommends -t trixie-backports \
      'kicad=10.*' 'kicad-symbols=10.*' 'kicad-footprints=10.*' 'kicad-demos=10.*' ngspice \
 && apt-get install -y --no-install-recommends ca-certificates librsvg2-bin python3-pip \
 && apt-get clean && rm -rf /var/lib/apt/lists/* /usr/share/locale

# `pipeline` adds the host's CA bundle to the context, which pip needs behind a TLS proxy.
COPY requirements.txt *.pem /tmp/build/
RUN cat /etc/ssl/certs/ca-certificates.crt $(find /tmp/build -name '*.pem') > /tmp/build/bundle \
 && PIP_CERT=/tmp/build/bundle pip install --no-cache-dir --no-deps --target /opt/skidl -r /tmp/build/requirements.txt \
 && rm -rf /tmp/build

# What the catalog indexes, as one small file: reading 16,000 files out of a container takes several times as long.
RUN mkdir /opt/catalog && cd /opt/skidl/skidl \
 && tar --create --file /opt/catalog/libraries.tar.gz --use-compress-program 'gzip -1' --hard-dereference \
      *.py --directory /usr/share/kicad symbols footprints

LABEL pipeline.sandbox=1
