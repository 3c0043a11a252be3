vcl 4.1;

backend shop {
    .host = "{{.Shop}}";
}

sub vcl_recv {
    if (req.http.Authorization || req.http.Cookie ~ "(^|; *)session=") {
        return (pass);
    }
    return (hash);
}

sub vcl_backend_response {
    set beresp.ttl = {{.CacheFor}};
    return (deliver);
}
