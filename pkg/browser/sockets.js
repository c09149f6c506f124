// Chromium lets no WebSocket wait for the guard. This stand-in reports the URL and never connects,
// so that pure can open the socket itself, under the safety rules.
(() => {
  const report = console.debug.bind(console);
  const states = { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 };
  class WebSocket extends EventTarget {
    /** @param {string | URL} url */
    constructor(url) {
      super();
      Object.assign(this, states, { readyState: 0, bufferedAmount: 0, protocol: '', extensions: '' });
      this.url = new URL(url, location.href).href.replace(/^http/, 'ws');
      report('pure-websocket', this.url);
    }
    send() {}
    close() {}
  }
  Object.assign(globalThis, { WebSocket: Object.assign(WebSocket, states) });
  Reflect.deleteProperty(globalThis, 'WebSocketStream');
})();
