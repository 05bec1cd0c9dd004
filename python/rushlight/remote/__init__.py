"""Tensors and gradients over HTTP: a model on one machine is a layer on another."""

from rushlight.remote._client import RemoteError, fetch
from rushlight.remote._model import Model
from rushlight.remote._served_model import serve_model
from rushlight.remote._server import Server, serve

__all__ = ["Model", "RemoteError", "Server", "fetch", "serve", "serve_model"]
