FROM python:3.12-slim

ENV PYTHONUNBUFFERED=1 NEXTARM_HOME=/data

COPY . /src
RUN pip install --no-cache-dir -c /src/constraints.txt /src \
    && useradd --create-home --uid 1000 nextarm \
    && install -d -o nextarm -m 700 /data /home/nextarm/.cache

USER nextarm
WORKDIR /data
EXPOSE 8000
CMD ["nextarm", "serve", "--host", "0.0.0.0"]
