<?php

declare(strict_types=1);

namespace Flashgate;

/** Calls to flashgate's admin API. Each throws a Refusal or an Outage unless it succeeds. */
final class Api
{
    public const FOREIGN_REPLY = 'The reply is not flashgate\'s.';

    public function __construct(private readonly Http $http)
    {
    }

    /** Returns the token's role. */
    public function ping(): string
    {
        $role = $this->call('GET', '/api/ping')->role ?? null;
        return is_string($role) ? $role : throw new Outage(self::FOREIGN_REPLY);
    }

    /**
     * Returns the reply's document, or null for a 204.
     *
     * @param list<string> $verdicts The codes that answer this call. Any other failure, such as a wrong token or a
     *     proxy's 404, says nothing about what was asked.
     * @param array<string, mixed>|object|null $body
     */
    public function call(string $method, string $path, array $verdicts = [], array|object|null $body = null): ?object
    {
        $json = $body === null ? null : json_encode($body, JSON_THROW_ON_ERROR | JSON_INVALID_UTF8_SUBSTITUTE);
        [$status, $text] = $this->http->send($method, $path, $json);
        $reply = (object) json_decode($text);
        $detail = is_string($reply->detail ?? null) ? $reply->detail : '';
        return match (true) {
            $status === 200, $status === 201 => $reply,
            $status === 204 => null,
            $status < 500 && in_array($reply->code ?? null, $verdicts, true)
                => throw new Refusal($reply->code, $reply->sku ?? null, $reply->reference ?? null, $detail, $reply->least ?? null),
            default => throw new Outage(trim("HTTP $status. $detail")),
        };
    }
}
