FROM python:3.13-slim
COPY . /source
RUN pip install --no-cache-dir /source && rm -r /source \
    && useradd --system tiltyard && install -d -o tiltyard -m 700 /data
USER tiltyard
ENV TILTYARD_DATA_DIR=/data TILTYARD_LOG_FORMAT=json MPLCONFIGDIR=/tmp/matplotlib
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["tiltyard"]
CMD ["serve", "--host", "0.0.0.0"]
