//! Text as editors and exporters save it.

/// Undoes byte order marks, UTF-16 and any line ending. Bytes of old code pages are replaced.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}
