//! Response bodies, sound and broken.

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use hyper::body::{Frame, SizeHint};
use tokio::time::Sleep;

use crate::services::{REQUEST_ID, Reply};

pub(super) struct Body {
    chunks: VecDeque<Bytes>,
    /// What `Content-Length` promises, if it is sent.
    length: Option<usize>,
    /// A pause in which the chunks get flushed, after which the connection breaks.
    breaks_after: Option<Pin<Box<Sleep>>>,
}

pub(super) fn response(reply: Reply, body: fn(Bytes) -> Body) -> io::Result<hyper::Response<Body>> {
    let mut response =
        hyper::Response::builder().status(reply.status).header("x-amzn-requestid", REQUEST_ID);
    for (name, value) in reply.headers {
        response = response.header(name, value);
    }
    response.body(body(reply.body.into())).map_err(io::Error::other)
}

impl Body {
    pub fn whole(content: Bytes) -> Body {
        Body { length: Some(content.len()), chunks: [content].into(), breaks_after: None }
    }

    pub fn truncated(content: Bytes) -> Body {
        Body {
            length: Some(content.len()),
            chunks: [content.slice(..content.len() / 2)].into(),
            breaks_after: Some(Box::pin(tokio::time::sleep(Duration::from_millis(20)))),
        }
    }

    /// Pads with 16 MiB of blanks and announces no length, so only a client that counts can refuse it.
    pub fn oversized(content: Bytes) -> Body {
        static BLANKS: [u8; 1 << 16] = [b' '; 1 << 16];
        let padding = std::iter::repeat_n(Bytes::from_static(&BLANKS), 256);
        Body {
            length: None,
            chunks: std::iter::once(content).chain(padding).collect(),
            breaks_after: None,
        }
    }
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        if let Some(chunk) = self.chunks.pop_front() {
            return Poll::Ready(Some(Ok(Frame::data(chunk))));
        }
        let Some(pause) = &mut self.breaks_after else {
            return Poll::Ready(None);
        };
        ready!(pause.as_mut().poll(context));
        Poll::Ready(Some(Err(io::ErrorKind::UnexpectedEof.into())))
    }

    fn size_hint(&self) -> SizeHint {
        self.length.map_or_else(SizeHint::new, |length| SizeHint::with_exact(length as u64))
    }
}
